package input

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"threatlinker"
	"threatlinker/internal/testenv"
)

func utf16(s string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

// workbook makes a sheet of each text, whose cells are split at bars, and merges the cells from and to in the last.
func workbook(t *testing.T, from, to string, sheets ...string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	f, name := excelize.NewFile(), "S"
	for _, text := range sheets {
		name += "x"
		_, err := f.NewSheet(name)
		check(err)
		for i, line := range strings.Split(text, "\n") {
			cell, _ := excelize.CoordinatesToCellName(1, i+1)
			check(f.SetSheetRow(name, cell, new(strings.Split(line, "|"))))
		}
	}
	check(f.MergeCell(name, from, to))
	buffer, err := f.WriteToBuffer()
	check(err)
	return buffer.String()
}

func TestSavedListsReadLikeACleanOne(t *testing.T) {
	const want = `CVE-2099-0001 [] [] 7.5 [{büro }] "One, two; three"
CVE-2099-0002 [] [] 7.5 [{büro }] "One, two; three"
CVE-2099-0003 [] [] 0 [{büro }] "Four"
scanned [büro]
`
	const clean = "cve,host,description,cvss\nCVE-2099-0001,büro,\"One, two; three\",7.5\nCVE-2099-0002,büro,\"One, two; three\",7.5\nCVE-2099-0003,büro,Four,\n"
	for name, document := range map[string]string{
		"clean":            clean,
		"byte-order mark":  "\ufeff" + clean,
		"Macintosh":        strings.ReplaceAll(clean, "\n", "\r"),
		"title and totals": "Findings, by host\nDescription,Weekly list\n,,,\n\n" + clean + ",,,\nTotal,,,15\n",
		"semicolons":       "sep=;\n CVE-ID ;Host Name;DESCRIPTION;CVSS\ncve-2099-0001, cve-2099-0002;büro;\"One, two; three\";7,5;\n\nCVE 2099 0003; büro ;Four",
		"UTF-16 with tabs": utf16("host\tcves\ttext\tcvss\r\nbüro\t\"CVE-2099-0001\r\nCVE-2099-0002\"\tOne, two; three\t7.5\r\nbüro\tCVE-2099-0003\tFour\r\n"),
		"xlsx":             workbook(t, "B4", "B5", "Findings\n\n|Asset|ID|Summary|CVSS\n|büro|CVE-2099-0001 CVE-2099-0002|One, two; three|7.5\n||CVE-2099-0003|Four"),
	} {
		t.Run(name, func(t *testing.T) { wantSummary(t, want, document) })
	}
}

func TestWorkbookNamesSheetsPassedOver(t *testing.T) {
	wantSummary(t, "CVE-2099-0001 [] [] 0 [] \"\"\nsheet Sx was passed over: it has no id or description column\n",
		workbook(t, "C1", "D1", "Owner|Date\nIT|Monday", "CVE-2099-0001"))
}

func TestDamagedSheetIsAnError(t *testing.T) {
	var files []string
	book := workbook(t, "C1", "D1", "CVE-2099-0001\nCVE-2099-0002")
	z, _ := zip.NewReader(strings.NewReader(book), int64(len(book)))
	for _, f := range z.File {
		content, _ := fs.ReadFile(z, f.Name)
		start, _, _ := strings.Cut(string(content), `<row r="2"`)
		files = append(files, f.Name, start)
	}
	if got, err := summary(Options{}, zipped(files...)); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got error %v and %q", err, got)
	}
}

// excelize ignores checksums, and would give the changed id.
func TestChangedWorkbookIsAnError(t *testing.T) {
	book := workbook(t, "C1", "C2", "cve\nCVE-2099-0001")
	z, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	if err != nil {
		t.Fatal(err)
	}
	var stored bytes.Buffer
	w := zip.NewWriter(&stored)
	for _, f := range z.File {
		content, _ := fs.ReadFile(z, f.Name)
		part, _ := w.CreateHeader(&zip.FileHeader{Name: f.Name, Method: zip.Store})
		_, _ = part.Write(content)
	}
	_ = w.Close()
	if got, err := summary(Options{}, strings.Replace(stored.String(), "2099-0001", "2099-0002", 1)); !errors.Is(err, zip.ErrChecksum) {
		t.Errorf("got %q and error %v", got, err)
	}
}

func TestStrayQuotes(t *testing.T) {
	equal(t, splitLoosely(`"a" b,"c,d","e,",f"g,"h`, ","), []string{`"a" b`, "c,d", "e,", `f"g`, `"h`})
	// In quadratic time, this would outlast the test's deadline.
	if cells := splitLoosely(strings.Repeat(`"a" b,`, 3<<20), ","); len(cells) != 3<<20+1 {
		t.Errorf("got %d cells", len(cells))
	}
}

func TestUnclosedQuoteIsAnError(t *testing.T) {
	_, err := summary(Options{}, "id,description\nA,One\nB,\"Two\nC,Three\n")
	if err == nil || !strings.Contains(err.Error(), "line 3: a quoted cell") {
		t.Errorf("got error %v", err)
	}
}

func records(t *testing.T, document string) (all []Record) {
	t.Helper()
	for r, err := range Read("file", strings.NewReader(document), Options{Labels: true}) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func TestLabels(t *testing.T) {
	roles := map[threatlinker.Role][]string{threatlinker.Exploitation: {"T1190"}}
	for document, want := range map[string]Labels{
		`{"id":"A","labels":{"capec":[],"cwe":"89","roles":{"exploitation_technique":["t1190"]},"rejected":["capec-7"]}}`: {
			CAPEC: []string{}, CWE: []string{"CWE-89"}, Techniques: []string{"T1190"}, Roles: roles, Rejected: []string{"CAPEC-7"},
		},
		`{"id":"A","labels":{"chances":{"t1190":0.7,"T1059":0.25},"by":"model"}}`: {
			Chances: map[string]float32{"T1190": 0.7, "T1059": 0.25}, ByModel: true,
		},
		"CVE_ID,CAPEC_ID,CWE\nCVE-2099-0001,CAPEC-66,89\nCVE-2099-0001,7,89": {CAPEC: []string{"CAPEC-66", "CAPEC-7"}},
		"text,cwe\nOne,CWE-89": {CWE: []string{"CWE-89"}},
		"ID,Text,Execution,Defense Evasion,Impact\nA,One,0,1,1":                          {Tactics: []string{"TA0005", "TA0040"}},
		"text,tactics,techniques,exploitation\nOne,Impact; ta0002,T1059.001 Shell,T1190": {Tactics: []string{"TA0040", "TA0002"}, Techniques: []string{"T1059.001", "T1190"}, Roles: roles},
	} {
		got := records(t, document)
		if len(got) != 1 || !reflect.DeepEqual(got[0].Labels, want) {
			t.Errorf("%q: got %+v, want labels %+v", document, got, want)
		} else if len(want.CWE) > 0 && len(got[0].CWE) > 0 {
			t.Errorf("%q: the label is also a feature", document)
		}
	}
}

func TestChanceInPercentIsAnError(t *testing.T) {
	var err error
	for _, err = range Read("file", strings.NewReader(`{"id":"A","labels":{"chances":{"T1190":70}}}`), Options{Labels: true}) {
		if err == nil {
			t.Error("the record was read")
		}
	}
	if err == nil || !strings.Contains(err.Error(), `line 1: labels: the chance of "T1190"`) {
		t.Errorf("got error %v", err)
	}
}

func TestPublishedTables(t *testing.T) {
	for name, want := range map[string][2]int{"cve-capec-mapping.xlsx": {160, 223}, "tactics/train_val_data.csv": {7991, 0}} {
		document, err := os.ReadFile(testenv.Shared(t, "data", "published", name))
		if err != nil {
			t.Fatal(err)
		}
		var got [2]int
		for _, r := range records(t, string(document)) {
			if r.Description != "" && len(r.Labels.CAPEC)+len(r.Labels.Tactics) > 0 {
				got[0], got[1] = got[0]+1, got[1]+len(r.Labels.CAPEC)
			}
		}
		if got != want {
			t.Errorf("%s: got %v labelled records and CAPEC pairs, want %v", name, got, want)
		}
	}
}

func TestReadTables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "threats.csv")
	if err := os.WriteFile(path, []byte("CAPEC;Threats\n\n66; a, b ;\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := ReadTables(path)
	if want := []Table{{Rows: [][]string{{"CAPEC", "Threats"}, {"66", "a, b"}}, Lines: []int{1, 3}}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
