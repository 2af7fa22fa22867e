package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/width"

	"threatlinker"
)

// fixtures returns the inputs of testdata/formats.txtar and what is wanted of them, by name.
func fixtures(tb testing.TB) (inputs, wants map[string]string) {
	archive, err := txtar.ParseFile("testdata/formats.txtar")
	if err != nil {
		tb.Fatal(err)
	}
	inputs, wants = map[string]string{}, map[string]string{}
	for _, f := range archive.Files {
		if name, ok := strings.CutSuffix(f.Name, ".want"); ok {
			wants[name] = string(f.Data)
		} else {
			inputs[name] = string(f.Data)
		}
	}
	return inputs, wants
}

func distinct(r *Run) (vulns []threatlinker.Vulnerability, err error) {
	err = r.read(context.Background(), func(v threatlinker.Vulnerability) bool {
		vulns = append(vulns, v)
		return true
	})
	return vulns, err
}

// summary describes all that a run makes of some documents.
func summary(opts Options, documents ...string) (string, error) {
	var out, notes bytes.Buffer
	place := regexp.MustCompile(`(line|row) \d+`)
	opts.Skip = func(err error) { fmt.Fprintln(&notes, "skipped", cmp.Or(place.FindString(err.Error()), "a file")) }
	opts.Warn = func(warning string) { fmt.Fprintln(&notes, strings.TrimPrefix(warning, "file: ")) }
	run := NewRun(opts)
	for _, document := range documents {
		run.AddReader("file", strings.NewReader(document))
	}
	vulns, err := distinct(run)
	for _, v := range vulns {
		fmt.Fprintf(&out, "%s %v %v %s %v %q\n", v.ID, v.Aliases, slices.Concat(v.CWE, v.CAPEC), cmp.Or(v.CVSS, fmt.Sprint(v.CVSSScore)), v.Assets, v.Description)
	}
	for _, reason := range slices.Sorted(maps.Keys(run.LeftOut())) {
		fmt.Fprintln(&notes, run.LeftOut()[reason], reason)
	}
	if assets := run.Assets(); len(assets) > 0 {
		fmt.Fprintln(&notes, "scanned", assets)
	}
	return out.String() + notes.String(), err
}

func wantSummary(t *testing.T, want string, documents ...string) {
	t.Helper()
	if got, err := summary(Options{}, documents...); err != nil || got != want {
		t.Errorf("got error %v and\n%swant\n%s", err, got, want)
	}
}

func TestFormats(t *testing.T) {
	inputs, wants := fixtures(t)
	for name, document := range inputs {
		t.Run(name, func(t *testing.T) {
			wantSummary(t, wants[name], document)
			wantSummary(t, wants[name], utf16(strings.ReplaceAll(document, "\n", "\r\n")))
		})
	}
}

func TestUnknownFilesAreErrors(t *testing.T) {
	for _, document := range []string{
		"Dear team,\nthe audit found that our servers are open to CVE-2099-0001 and need work.\n",
		"This is like the earlier bug, CVE-2099-0001, and lets attackers run code.\n",
		"This is like the earlier bug, CVE-2099-0001.\n",
		"# Advisory\n\n## Description\n\nSomething is wrong.\n",
		"id,name,age\n1,x,30\n",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
		"<html><body>CVE-2099-0001</body></html>",
		"<report><result>passed</result></report>",
		"<report><page/></report>",
		`{}`,
		`{"type": "bundle", "id": "bundle--1", "objects": []}`,
		"{\n\"name\": \"zip\",\n\"version\": \"1\",\n\"description\": \"A package.\"\n}",
		"// a comment\n{\n\"vulnerability\": {\n\"id\": \"CVE-2099-0001\"\n}\n}",
	} {
		if got, err := summary(Options{}, document); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q: got error %v and %q", document, err, got)
		}
	}
}

func TestUnknownJSONNamesItsCause(t *testing.T) {
	for document, want := range map[string]string{
		"INFO scanning\n{\n\"matches\": []\n}": "JSON starts on line 2",
		"{\n\"score\": NaN,\n\"ok\": true\n}":  "line 2: malformed JSON",
	} {
		if _, err := summary(Options{}, document); !errors.Is(err, ErrUnknown) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", document, err, want)
		}
	}
}

func TestEmptyFileIsCleanOnlyForNuclei(t *testing.T) {
	for _, document := range []string{"", "\ufeff \n"} {
		for _, format := range []string{"", "trivy", "nessus", "jsonl"} {
			if _, err := summary(Options{Format: format}, document); !errors.Is(err, ErrEmpty) {
				t.Errorf("%q as %q: got error %v", document, format, err)
			}
		}
		if got, err := summary(Options{Format: "nuclei"}, document); err != nil || got != "" {
			t.Errorf("%q as Nuclei: got error %v and %q", document, err, got)
		}
	}
}

func TestFullWidthRatings(t *testing.T) {
	for _, form := range []string{"cve,cvss\nCVE-2099-0001,%s\n", `{"id":"CVE-2099-0001","cvss":%q}`, `{"id":"CVE-2099-0001","cvss_score":%+q}`} {
		for _, rating := range []string{"9.8", "10", "7.5 (High)", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"} {
			want, err := summary(Options{}, fmt.Sprintf(form, rating))
			if err != nil {
				t.Fatal(err)
			}
			wantSummary(t, want, fmt.Sprintf(form, width.Widen.String(rating)))
		}
	}
}

func TestJSONWithoutEntriesIsACleanScan(t *testing.T) {
	wantSummary(t, "it holds only null, which is read as a clean scan\n", "null\n")
	wantSummary(t, "it holds only [], which is read as a clean scan\n", "[ ]")
}

func TestFailedScanIsAnError(t *testing.T) {
	for _, document := range []string{
		`<nmaprun><runstats><finished exit="error" errormsg="no route"/></runstats></nmaprun>`,
		`{"ok": false, "error": "no route"}`,
	} {
		if _, err := summary(Options{}, document); err == nil || !strings.Contains(err.Error(), "the scan failed: no route") {
			t.Errorf("%s: got error %v", document, err)
		}
	}
}

func TestWrongFormatIsAnError(t *testing.T) {
	inputs, _ := fixtures(t)
	for format, fixture := range map[string]string{"trivy": "grype", "nuclei": "trivy", "nessus": "nmap", "nmap": "ids", "qualys": "ids", "sarif": "nessus"} {
		if got, err := summary(Options{Format: format}, inputs[fixture]); err == nil {
			t.Errorf("%s read as %s: got %q", fixture, format, got)
		}
	}
}

func TestNamedText(t *testing.T) {
	got, err := summary(Options{Format: "text"}, "A flaw like CVE-2099-0009.\n\ncve-2099-0001\n")
	if want := " [] [] 0 [] \"A flaw like CVE-2099-0009.\"\nCVE-2099-0001 [] [] 0 [] \"\"\n"; err != nil || got != want {
		t.Errorf("got error %v and\n%s", err, got)
	}
}

func TestTruncatedReportsAreErrors(t *testing.T) {
	inputs, _ := fixtures(t)
	for _, name := range []string{"cve5", "nvd 2.0", "nvd 1.1", "grype", "osv", "sarif", "cyclonedx", "csaf", "snyk", "nessus", "openvas", "nmap"} {
		document := strings.TrimSpace(inputs[name])
		for size := 1; size < len(document); size += 7 {
			if got, err := summary(Options{}, document[:size]); err == nil {
				t.Fatalf("%s cut to %d bytes: got %q", name, size, got)
			}
		}
	}
}

// FuzzRead checks that no input makes a reader panic, or yield a record that cannot be linked.
