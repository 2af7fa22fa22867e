package feed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"threatlinker"
	"threatlinker/internal/input"
	"threatlinker/internal/store"
)

const first, second = "CVE-2026-0001", "CVE-2026-0002"

func (p *publishers) linkedTo(entry string) (ids []string) {
	p.t.Helper()
	r := store.NewReader(p.home)
	defer r.Close()
	links, _, err := r.Linked(p.t.Context(), entry, nil, 0, 10)
	if err != nil {
		p.t.Fatal(err)
	}
	for _, link := range links {
		ids = append(ids, link.Key.String())
	}
	return ids
}

func TestEverySourceOverAPoorLine(t *testing.T) {
	p := newPublishers(t)
	linker, err := threatlinker.New(t.Context(), threatlinker.Options{Home: p.home})
	if err != nil {
		t.Fatal(err)
	}
	defer linker.Close()
	p.catalogs()
	p.signals(first)
	p.release("2026-03-02", "2026-03-02", []change{{first, "2026-03-01", "SQL injection in a shop"}})
	p.nvd("2002", "2002-06-01", change{first, "2002-06-01", "older text"})
	p.nvd("modified", "2002-06-01")
	p.faults = map[string][]int{
		"latest": {403, 429}, baselineName("2026-03-02"): {503, cut}, "kev.json": {cut}, "nvdcve-2.0-2002.meta": {403}, "index": {cut},
	}
	if report := p.update(); len(report.Sources) != len(Sources()) || report.Linked != 1 || !strings.HasPrefix(p.notes[0], "downloading 10 files: ") {
		t.Errorf("got %+v and %q", report, p.notes)
	}

	// The Linker is older than the store, and its model older than the catalogs.
	r, err := linker.Link(t.Context(), threatlinker.Vulnerability{ID: strings.ToLower(first)})
	if err != nil || r.Status != threatlinker.Linked {
		t.Fatalf("got %+v, %v", r, err)
	}
	cwe, technique := r.CWE[0], r.Techniques[0]
	got := fmt.Sprintln(r.ID, r.Description, *r.KEV, *r.EPSS, cwe.Name, cwe.Source, technique.ID, technique.Role, technique.Source, linker.Meta().Catalogs)
	want := first + " SQL injection in a shop {2026-03-01 2026-03-22 true} {5e-05 0.25} Unsafe Query record T9190 exploitation curated {9.0 9.0 99.1}\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if got := p.linkedTo("T1059"); !slices.Equal(got, []string{first}) {
		t.Errorf("the parent of a curated sub-technique lists %v", got)
	}

	if report := p.update(); report.Linked != 0 {
		t.Errorf("with nothing new, got %+v", report)
	}
	p.wantFetched()
	if left, _ := filepath.Glob(filepath.Join(p.home, "downloads", "*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestYesterdaysBaselineNeedsYesterdaysDelta(t *testing.T) {
	p := newPublishers(t)
	p.release("2026-03-02", "2026-03-01", []change{{first, "2026-02-01", "old"}})
	p.update(CVE) // yesterday's delta is not out yet
	p.wantText(first, "old")
	p.endOfDay("2026-03-01", change{first, "2026-03-01", "new"})
	p.update(CVE)
	p.wantFetched(endOfDayName("2026-03-01"))
	p.wantText(first, "new")
}

func TestWeeksOfMissedDeltas(t *testing.T) {
	p := newPublishers(t)
	p.release("2026-03-01", "2026-03-01", []change{{first, "2026-02-01", "SQL injection in a shop lets attackers run SQL commands"}})
	p.update(CVE)
	if got := p.linkedTo("CWE-89"); !slices.Equal(got, []string{first}) {
		t.Fatalf("CWE-89 lists %v", got)
	}
	var deltas []string
	for day := 1; day < 25; day++ {
		date := fmt.Sprintf("2026-03-%02d", day)
		p.endOfDay(date)
		deltas = append(deltas, endOfDayName(date))
	}
	p.endOfDay("2026-03-05", change{first, "2026-03-05", "rejected"}, change{second, "2026-03-05", "added"})
	damaged := p.endOfDay("2026-03-20", change{second, "2026-03-20", "reworded"})
	sound := p.files[damaged]
	p.files[damaged] = sound[:len(sound)-30]
	p.release("2026-03-25", "2026-03-25", nil, change{second, "2026-03-19", "stale"})

	p.fail("damaged or cut short", CVE)
	p.wantFetched(deltas[:20]...)
	p.wantText(second, "added")
	if got := p.linkedTo("CWE-89"); len(got) > 0 || !p.facts(first).Rejected {
		t.Errorf("after the rejection, CWE-89 lists %v", got)
	}

	p.files[damaged] = sound
	p.update(CVE)
	p.wantFetched(append(deltas[19:], hourlyName("2026-03-25"))...)
	p.wantText(second, "reworded")
}

func TestBaselineBridgesWhatDeltasCannot(t *testing.T) {
	for name, today := range map[string]string{"an unpublished delta": "2026-03-02", "months": "2026-09-01"} {
		t.Run(name, func(t *testing.T) {
			p := newPublishers(t)
			p.release("2026-03-01", "2026-03-01", []change{{first, "2026-02-01", "old"}})
			p.update(CVE)
			p.release(today, today, []change{{first, "2026-03-01", "new"}})
			p.update(CVE)
			p.wantFetched(baselineName(today), hourlyName(today))
			p.wantText(first, "new")
		})
	}
}

func TestNVDFetchesOnlyWhatChanged(t *testing.T) {
	p := newPublishers(t)
	p.nvd("2002", "2004-01-01", change{first, "2003-01-01", "a"})
	p.nvd("2003", "2004-01-01", change{second, "2003-01-01", "b"})
	p.nvd("modified", "2004-01-01") // and 2004 has no feed yet
	p.update(NVD)

	p.nvd("2002", "2004-01-05", change{first, "2004-01-04", "a2"})
	p.nvd("modified", "2004-01-05", change{first, "2004-01-04", "a2"})
	p.update(NVD)
	p.wantFetched("nvdcve-2.0-modified.json.gz")
	p.wantText(first, "a2")

	p.nvd("2002", "2004-02-01", change{first, "2004-01-10", "a3"})
	p.nvd("modified", "2004-02-01")
	p.update(NVD)
	p.wantFetched("nvdcve-2.0-2002.json.gz", "nvdcve-2.0-modified.json.gz")
	p.wantText(first, "a3")
}

func TestBadDownloadsChangeNothing(t *testing.T) {
	p := newPublishers(t)
	p.signals(first)
	p.update(KEV)
	for content, cause := range map[string]string{
		"<html>Sign in</html>": "reading KEV", `{"vulnerabilities":[]}`: "names no CVEs", kevFile("2026.04.01", second)[:90]: "cut short",
	} {
		p.files["/kev.json"] = content
		p.fail(cause, KEV, EPSS)
	}
	p.faults["kev.json"] = slices.Repeat([]int{503}, 5)
	p.fail("503", KEV)
	p.files["/kev.json"] = kevFile("2026.02.01", second)
	p.update(KEV)
	if f := p.facts(first); f.KEV == nil || f.EPSS == nil || p.facts(second).KEV != nil {
		t.Errorf("got %+v and %+v", f, p.facts(second))
	}

	p.nvd("modified", "2002-06-01", change{first, "2002-06-01", "altered"})
	p.nvd("2002", "2002-06-01")
	p.files["/nvd/nvdcve-2.0-2002.json.gz"] = p.files["/nvd/nvdcve-2.0-modified.json.gz"]
	p.fail("checksum", NVD)
	baseline := p.release("2026-03-01", "2026-03-01", nil)
	p.files[baseline] = zipped(cve5Files("", []change{{first, "2026-02-01", "altered"}}))
	p.fail("checksum", CVE)
	p.wantText(first, "")
}

func TestInterruptedUpdateCarriesOn(t *testing.T) {
	p := newPublishers(t)
	var many []change
	for n := range recordsPerChange + 1 {
		many = append(many, change{fmt.Sprintf("CVE-2026-%04d", n+1), "2026-02-01", "a flaw"})
	}
	p.release("2026-03-01", "2026-03-01", many)
	for _, step := range []string{"loading", "linking"} {
		ctx, cancel := context.WithCancel(t.Context())
		opts := p.options(CVE)
		opts.Progress = func(at Progress) {
			if strings.HasPrefix(at.Step, step) && at.Done > 0 {
				cancel()
			}
		}
		if _, err := Update(ctx, opts); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped while %s, got %v", step, err)
		}
		p.wantText(first, "a flaw")
	}
	p.wantFetched(hourlyName("2026-03-01"))
	if report := p.update(CVE); report.Linked != 1 {
		t.Errorf("the last run did %+v", report)
	}
}

func TestFolder(t *testing.T) {
	p := newPublishers(t)
	dir := t.TempDir()
	files := cve5Files("clone/cves/2026/0xxx/", []change{{first, "2026-02-01", "from a clone"}})
	files["clone/cves/2026/0xxx/CVE-2026-0009.json"] = `{"dataType":"CVE_RECORD","cveMetadata":{`
	files["clone/.git/cve.json"] = "not a feed"
	files["2026-03-01_delta_CVEs_at_0000Z.zip"] = zipped(map[string]string{"deltaCves/": ""})
	files["cves-a.zip"] = "PK\x03\x04 damaged"
	files["cves-b.zip"] = zipped(cve5Files("", []change{{second, "2026-02-01", "after a bad file"}}))
	files["Known_Exploited_Vulnerabilities (1).json"] = "\ufeff" + kevFile("2026.03.01", first)
	files["epss.csv"] = "CVE;Percentile;EPSS\r\n\r\ncve-2026-0001;0,5;0,25\r\n"
	files["nvdcve-2.0-2026.json"] = `{"vulnerabilities":[]}`
	files["nvdcve-2.0-2026.meta"] = "sha256:00"
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	opts := p.options()
	opts.From, opts.Offline = dir, true
	report, err := Update(t.Context(), opts)
	if err == nil || !strings.Contains(err.Error(), "could not update cve, nvd;") || report.Sources[0].Skipped != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
	p.wantFetched()
	p.wantText(first, "from a clone")
	p.wantText(second, "after a bad file")
	if f := p.facts(first); f.KEV == nil || *f.EPSS != (store.Forecast{Score: 0.25, Percentile: 0.5}) {
		t.Errorf("got %+v", f)
	}
}

func TestTokenGoesOnlyToGitHub(t *testing.T) {
	u := updater{Getenv: func(string) string { return "token" }}
	for address, want := range map[string]int{"https://api.github.com/repos": 1, "https://api.github.com.example/": 0, "http://api.github.com/": 0} {
		if got := u.header(address); len(got) != want {
			t.Errorf("%s gets %v", address, got)
		}
	}
}

func FuzzTables(f *testing.F) {
	f.Add(kevFile("2026.03.01", first))
	f.Add("#score_date:2026-03-01\ncve,epss,percentile\n" + first + ",5e-05,1\n")
	f.Add(`{"mapping_objects":[{"capability_id":"` + first + `","mapping_type":"uncategorized","attack_object_id":"t1190"}]}`)
	f.Add("lastModifiedDate:2026-03-01T03:00:01-05:00\r\ngzSize:12\r\nsha256:AB\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m := parseMeta([]byte(text)); m.sha256 != strings.TrimSpace(m.sha256) {
			t.Errorf("the checksum is %q", m.sha256)
		}
		_, kev, _ := readKEV(strings.NewReader(text))
		_, mappings, _ := readCTID(strings.NewReader(text))
		if _, ok := kev[0]; ok || mappings[0] != nil {
			t.Error("an entry has no CVE id")
		}
		var table input.Table
		for line := range strings.SplitSeq(text, "\n") {
			table.Rows, table.Lines = append(table.Rows, strings.Split(line, ",")), append(table.Lines, 0)
		}
		_, scores, _ := readEPSS(table)
		for key, s := range scores {
			if key == 0 || !(s.Score >= 0 && s.Score <= 1) {
				t.Errorf("got %v for %v", s, key)
			}
		}
	})
}
