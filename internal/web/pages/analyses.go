package pages

import (
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"

	"threatlinker"
	"threatlinker/internal/lookup"
	"threatlinker/internal/output"
	"threatlinker/internal/report"
	"threatlinker/internal/report/view"
	"threatlinker/internal/web/analysis"
	"threatlinker/internal/web/jobs"
	"threatlinker/internal/web/problem"
	"threatlinker/internal/web/service"
)

const (
	// maxChoices is how many of the latest analyses a comparison's form offers.
	maxChoices = 200
	// maxUnabridged is the number of findings up to which an analysis's page holds every detail.
	maxUnabridged = 5000
)

type analysesPage struct {
	Analyses, Choices []*analysis.Analysis
	Pager             pager
	Pending           []*jobs.Job
	Methods           []*service.Method
	Status            *lookup.Status
}

func (s *Site) analyses(r *http.Request) (_ page, err error) {
	ctx, p, total := r.Context(), analysesPage{Methods: s.Methods()}, 0
	// Jobs are read first, so that one which ends meanwhile is not missing from both lists.
	if p.Pending, _, err = s.Jobs.List(ctx, service.AnalysisJob, 0, pageSize); err != nil {
		return page{}, err
	}
	// Of those that have ended, only the latest is still news, and only if it failed.
	for i, job := range slices.Backward(p.Pending) {
		if !job.Pending() && (job.State != jobs.Failed || i > 0) {
			p.Pending = slices.Delete(p.Pending, i, i+1)
		}
	}
	if p.Analyses, total, err = s.Analyses.List(ctx, offsetOf(r), pageSize); err != nil {
		return page{}, err
	}
	if p.Choices, _, err = s.Analyses.List(ctx, 0, maxChoices); err != nil {
		return page{}, err
	}
	p.Pager = newPager(r, len(p.Analyses), total, false)
	p.Status, err = s.Lookup.Status(ctx)
	return page{template: "analyses", Section: "analyses", Title: "Analyses", Data: p}, err
}

func (s *Site) analysis(r *http.Request) (page, error) {
	ctx := r.Context()
	a, err := s.Analyses.Get(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	names, err := s.Catalog(ctx, output.Prose)
	if err != nil {
		return page{}, err
	}
	abridged := a.Findings > maxUnabridged
	builder := report.NewBuilder(report.Options{Meta: a.Meta, Catalog: names, MinScore: report.DefaultMinScore, Date: a.Created, Lean: true})
	for result, err := range s.Analyses.Results(ctx, a, 0) {
		if err != nil {
			return page{}, err
		}
		builder.Add(result)
	}
	// The results are read again as the page is written, since holding them takes several times its size.
	replay := func(from int) iter.Seq2[threatlinker.Result, error] {
		return func(yield func(threatlinker.Result, error) bool) {
			for result, err := range s.Analyses.Results(ctx, a, from) {
				if abridged {
					abridge(&result)
				}
				if !yield(result, err) {
					return
				}
			}
		}
	}
	return page{
		template: "analysis", Section: "analyses", Title: a.Name,
		Data: struct {
			*analysis.Analysis
			Abridged bool
		}{a, abridged},
		more: func(w io.Writer) error { return view.Views(w, builder.Finish(a.Scope), replay) },
	}, nil
}

// abridge drops what only a finding's details show, and no view counts. That is most of a page's size.
func abridge(r *threatlinker.Result) {
	if start := fmt.Sprintf("%.200s", r.Description); start != r.Description {
		r.Description = start + "…"
	}
	for _, links := range []*[]threatlinker.Link{&r.CAPEC, &r.CWE, &r.Techniques, &r.Tactics, &r.Threats} {
		*links = slices.DeleteFunc(*links, func(link threatlinker.Link) bool { return !report.Counts(link, report.DefaultMinScore) })
		for i := range *links {
			(*links)[i].Evidence = nil
		}
	}
}

// review shows the findings of an analysis that its report calls by one name.
func (s *Site) review(r *http.Request) (page, error) {
	ctx, name := r.Context(), r.FormValue("finding")
	a, err := s.Analyses.Get(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	found, err := s.Analyses.Find(ctx, a, name)
	if err == nil && len(found) == 0 {
		err = problem.New(http.StatusNotFound, "%s has no finding %q", a.Name, name)
	}
	cards := make([]card, min(len(found), maxPasted))
	for i := 0; err == nil && i < len(cards); i++ {
		cards[i], err = s.card(ctx, found[i])
	}
	return page{template: "review", Section: "analyses", Title: name, Data: struct {
		*analysis.Analysis
		Cards []card
	}{a, cards}}, err
}

func (s *Site) compare(r *http.Request) (page, error) {
	comparison, err := s.Compare(r.Context(), r.FormValue("before"), r.FormValue("after"))
	return page{template: "compare", Section: "analyses", Title: "What changed", Data: comparison}, err
}
