package threatlinker_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"threatlinker"
	"threatlinker/internal/model"
	"threatlinker/internal/testenv"
)

var advisoryWords = strings.Fields(`SQL injection XSS stored buffer overflow remote local attacker root crash denial of
	service via ../ %00 crafted file password default the not Überlauf 1.2.3 . , race condition symlink execute code`)

func anyVulnerability() *rapid.Generator[threatlinker.Vulnerability] {
	return rapid.Custom(func(t *rapid.T) threatlinker.Vulnerability {
		words := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(advisoryWords), rapid.String()), 0, 40).Draw(t, "words")
		return threatlinker.Vulnerability{
			Description: "flaw " + strings.Join(words, " "),
			CWE:         rapid.SliceOfN(rapid.SampledFrom([]string{"CWE-79", "CWE-264", "CWE-787", "CWE-0", "junk"}), 0, 3).Draw(t, "cwe"),
			CVSS:        rapid.SampledFrom([]string{"", "junk", "AV:L/AC:L/Au:N/C:C/I:C/A:C", "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N"}).Draw(t, "cvss"),
		}
	})
}

func TestResultsAreWellFormed(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{})
	m, _ := model.Default()
	testenv.Check(t, func(rt *rapid.T) {
		v, top := anyVulnerability().Draw(rt, "vulnerability"), rapid.IntRange(1, 40).Draw(rt, "top")
		r := mustLink(t, linker.WithTop(top), v)
		for _, links := range [][]threatlinker.Link{r.CAPEC, r.CWE, r.Techniques} {
			if ids := slices.Compact(slices.Sorted(slices.Values(linkIDs(links)))); len(ids) != top || len(links) != top {
				rt.Fatalf("want %d distinct links, got %v", top, linkIDs(links))
			}
			if !slices.IsSortedFunc(links, func(a, b threatlinker.Link) int { return cmp.Compare(b.Score, a.Score) }) {
				rt.Fatalf("not best first: %v", links)
			}
		}
		for _, link := range slices.Concat(r.CAPEC, r.CWE, r.Techniques, r.Tactics) {
			if e := m.Catalog.Current(link.ID); e == nil || e.ID != link.ID || e.Prohibited || !(link.Score >= 0 && link.Score <= 1) {
				rt.Fatalf("bad link %+v", link)
			}
			if !strings.HasPrefix(link.Evidence[len(link.Evidence)-1], "via ") {
				rt.Fatalf("%s has no route: %q", link.ID, link.Evidence)
			}
			for _, quote := range link.Evidence {
				if !strings.HasPrefix(quote, "via ") && !strings.Contains(strings.ToLower(v.Description), quote) {
					rt.Fatalf("%s quotes %q, which is not in the text", link.ID, quote)
				}
			}
		}
		for _, tactic := range r.Tactics {
			if !slices.ContainsFunc(r.Techniques, func(l threatlinker.Link) bool { return slices.Contains(m.Catalog.Get(l.ID).Tactics, tactic.ID) }) {
				rt.Fatalf("no technique of %v serves %s", linkIDs(r.Techniques), tactic.ID)
			}
		}
		if slices.ContainsFunc(r.Techniques, func(l threatlinker.Link) bool { return l.Role == "" }) {
			rt.Fatalf("a technique has no role: %v", r.Techniques)
		}
	})
}

func TestTopOnlyCutsTheRanking(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{PredictedOnly: true})
	testenv.Check(t, func(rt *rapid.T) {
		v := anyVulnerability().Draw(rt, "vulnerability")
		short, long := mustLink(t, linker, v), mustLink(t, linker.WithTop(1000), v)
		if len(long.CAPEC) != 559 {
			rt.Fatalf("%d patterns are ranked, want all 559", len(long.CAPEC))
		}
		if !reflect.DeepEqual(short.CAPEC, long.CAPEC[:5]) || !reflect.DeepEqual(short.CWE, long.CWE[:5]) {
			rt.Fatalf("top 5 is %v, and the head of all is %v", short.CAPEC, long.CAPEC[:5])
		}
	})
}

func TestLinkAllMatchesLinkUnderConcurrentUse(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{})
	var vulns []threatlinker.Vulnerability
	var want []threatlinker.Result
	for i := range 300 {
		v := anyVulnerability().Example(i)
		if v.ID = fmt.Sprint("V-", i); i%100 == 7 {
			v.Description += strings.Repeat(" A long text starts a batch of its own.", 500)
		}
		vulns, want = append(vulns, v), append(want, mustLink(t, linker, v))
	}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			var got []threatlinker.Result
			for r, err := range linker.LinkAll(t.Context(), slices.Values(vulns)) {
				if err != nil {
					t.Error(err)
				}
				got = append(got, r)
			}
			if !reflect.DeepEqual(got, want) {
				t.Error("the stream's results differ from single ones")
			}
		})
	}
	wg.Wait()
}

func TestKnownLinksComeFirst(t *testing.T) {
	v := threatlinker.Vulnerability{Description: "SQL injection in the search form.", CAPEC: []string{"CAPEC-7"}, CWE: []string{"CWE-89", "CWE-264"}}
	r := mustLink(t, defaultLinker(t, threatlinker.Options{}), v)
	if got := r.CAPEC[0]; got.ID != "CAPEC-7" || got.Source != threatlinker.SourceRecord || r.CAPEC[1].Source != threatlinker.SourcePredicted {
		t.Errorf("patterns are %+v", r.CAPEC[:2])
	}
	if got := r.CWE[0].Evidence; !slices.Equal(got, []string{"sql injection", "via the record"}) || slices.Contains(linkIDs(r.CWE), "CWE-264") {
		t.Errorf("weaknesses are %+v", r.CWE)
	}
}

func TestChainFollowsTheTables(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{Method: "chain", Top: 50})
	r := mustLink(t, linker, threatlinker.Vulnerability{Description: "SQL injection", CWE: []string{"CWE-307"}})
	if i := slices.Index(linkIDs(r.CAPEC), "CAPEC-49"); i < 0 || !slices.Equal(r.CAPEC[i].Evidence, []string{"via CWE-307"}) {
		t.Errorf("patterns are %+v", r.CAPEC)
	}
	if !slices.Contains(linkIDs(r.Techniques), "T1110.001") || len(r.Tactics) == 0 {
		t.Errorf("techniques are %v, tactics %v", linkIDs(r.Techniques), linkIDs(r.Tactics))
	}
	if r := mustLink(t, linker, threatlinker.Vulnerability{Description: "SQL injection"}); len(r.CAPEC) > 0 {
		t.Errorf("without a CWE, patterns are %v", linkIDs(r.CAPEC))
	}
}

func TestLimitsAndErrors(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{})
	longest := strings.Repeat("buffer overflow ", threatlinker.MaxDescription/16)
	if r := mustLink(t, linker, threatlinker.Vulnerability{Description: longest}); r.CAPEC[0].ID != "CAPEC-100" {
		t.Errorf("the longest text gives %s", r.CAPEC[0].ID)
	}
	if _, err := linker.Link(t.Context(), threatlinker.Vulnerability{Description: longest + "x"}); !errors.Is(err, threatlinker.ErrTooLong) {
		t.Errorf("one byte more gives %v", err)
	}
	if r := mustLink(t, linker, threatlinker.Vulnerability{ID: "CVE-2099-0001"}); r.Status != threatlinker.Unresolved || r.Hint == "" {
		t.Errorf("an id alone gives %+v", r)
	}
	for _, opts := range []threatlinker.Options{{Method: "magic"}, {Top: -1}, {Model: "go.mod"}} {
		if _, err := threatlinker.New(t.Context(), opts); err == nil {
			t.Errorf("%+v is accepted", opts)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var last error
	for _, err := range linker.LinkAll(cancelled, slices.Values(make([]threatlinker.Vulnerability, 3))) {
		last = err
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("a cancelled stream ends with %v", last)
	}
}
