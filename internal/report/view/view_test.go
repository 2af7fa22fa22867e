package view

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"testing"

	"threatlinker"
	"threatlinker/internal/report"
	"threatlinker/internal/report/reporttest"
)

func build(t *testing.T, results []threatlinker.Result) *report.Report {
	t.Helper()
	rep, err := report.Build(reporttest.Stream(results), reporttest.Options(), reporttest.Scope)
	if err != nil {
		t.Fatal(err)
	}
	return rep
}

func TestViewsSuitAStrictPolicy(t *testing.T) {
	var out bytes.Buffer
	rep := build(t, reporttest.Scan())
	if err := Views(&out, rep, replayOf(rep)); err != nil {
		t.Fatal(err)
	}
	if bad := regexp.MustCompile(`<(style|img|link|iframe)|<script[^>]*src|<[^>]* (style|on[a-z]+)=`).Find(out.Bytes()); bad != nil {
		t.Errorf("the markup has %s", bad)
	}
	if n := strings.Count(out.String(), "</script"); n != 1 {
		t.Errorf("%d scripts end, want only the data", n)
	}
	for _, want := range []string{"5 findings on 3 of 4 assets", "Bind every parameter.", "Filter requests.", `good">Privilege Escalation`, "too little to go on"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the views lack %q", want)
		}
	}
	if strings.Contains(out.String(), `data-entry="T1499.004"`) {
		t.Error("a weak guess is in the matrix")
	}
}

func TestLeanReportHasTheSameViews(t *testing.T) {
	full, opts := build(t, reporttest.Scan()), reporttest.Options()
	opts.Lean = true
	lean, err := report.Build(reporttest.Stream(reporttest.Scan()), opts, reporttest.Scope)
	var got, want bytes.Buffer
	if err := errors.Join(err, Views(&got, lean, replayOf(full)), Views(&want, full, replayOf(full))); err != nil || got.String() != want.String() {
		t.Errorf("the views differ, with error %v", err)
	}
	// Each of the fixes reads only its first result, so the failure comes among the data.
	failing := func(from int) iter.Seq2[threatlinker.Result, error] {
		return func(yield func(threatlinker.Result, error) bool) {
			_ = yield(reporttest.Scan()[from], nil) && yield(threatlinker.Result{}, io.ErrUnexpectedEOF)
		}
	}
	if err := Views(io.Discard, lean, failing); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a failed replay gave error %v", err)
	}
}

func TestHeatSpansItsLevels(t *testing.T) {
	for _, c := range [][3]int{{0, 9, 0}, {1, 1, 2}, {1, 10000, 1}, {2500, 10000, 3}, {10000, 10000, heatLevels}} {
		if got := heat(c[0], c[1]); got != c[2] {
			t.Errorf("%d of %d: got %d, want %d", c[0], c[1], got, c[2])
		}
	}
}
