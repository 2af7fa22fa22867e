// Package threatlinker answers one question: how would an attacker use this
// vulnerability? It ranks CAPEC attack patterns, CWE weaknesses and MITRE ATT&CK
// techniques and tactics for a description, with evidence, offline.
package threatlinker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"threatlinker/internal/catalog"
	"threatlinker/internal/cvss"
	"threatlinker/internal/method"
	"threatlinker/internal/model"
	"threatlinker/internal/ordered"
)

const (
	schemaVersion = 1
	batchSize     = 72
)

// ErrTooLong is returned for a description of more than MaxDescription bytes.
var ErrTooLong = errors.New("the description is longer than 1 MiB")

// A Linker links vulnerabilities. It is safe for concurrent use.
type Linker struct {
	opts      Options
	model     *model.Model
	catalog   *catalog.Catalog
	method    method.Method
	knowledge *knowledge
	feedback  *feedback
}

// New returns a Linker. Close it when done.
func New(ctx context.Context, opts Options) (*Linker, error) {
	if opts.Top < 0 {
		return nil, fmt.Errorf("top must be positive, not %d", opts.Top)
	}
	opts.Top = cmp.Or(opts.Top, DefaultTop)
	opts.Method = cmp.Or(opts.Method, methods[0].name)
	l := &Linker{opts: opts}
	if err := l.open(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Linker) open(ctx context.Context) (err error) {
	if l.model, err = model.Load(l.opts.Model); err != nil {
		return err
	}
	l.knowledge = newKnowledge(l.opts.Home, l.model.Catalog)
	if l.catalog, err = l.knowledge.catalogs.Get(ctx); err != nil {
		return err
	}
	if !l.opts.PredictedOnly {
		l.feedback = openFeedback(l.opts.Home)
	}
	l.method, err = l.openMethod(ctx)
	return err
}

// Close releases the stored state that the Linker has open.
func (l *Linker) Close() error {
	return errors.Join(l.knowledge.close(), l.feedback.close())
}

// WithTop returns a Linker whose rankings are top long. It shares everything else
// with l, so it is cheap, and closing either closes both.
func (l *Linker) WithTop(top int) *Linker {
	other := *l
	other.opts.Top = max(top, 1)
	return &other
}

// Meta names the method, model and catalogs behind the results.
func (l *Linker) Meta() Meta {
	l, _ = l.refreshed(context.Background()) // on an error, it is the last catalog that could be read
	return Meta{
		Schema:   schemaVersion,
		Method:   l.opts.Method,
		Model:    l.model.Version,
		Encoder:  l.opts.Encoder,
		Catalogs: Catalogs(l.catalog.Versions),
	}
}

// Link links one vulnerability.
func (l *Linker) Link(ctx context.Context, v Vulnerability) (Result, error) {
	results, err := l.linkBatch(ctx, []Vulnerability{v})
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// LinkAll links a stream on all cores, and yields one result for each
// vulnerability, in order. It ends after the first error.
func (l *Linker) LinkAll(ctx context.Context, vulns iter.Seq[Vulnerability]) iter.Seq2[Result, error] {
	return ordered.Map(ctx, vulns, batchSize, l.linkBatch)
}

func (l *Linker) linkBatch(ctx context.Context, vulns []Vulnerability) ([]Result, error) {
	l, err := l.refreshed(ctx)
	if err != nil {
		return nil, err
	}
	subjects := make([]subject, len(vulns))
	for i, v := range vulns {
		if len(v.Description) > MaxDescription {
			return nil, fmt.Errorf("%s: %w", cmp.Or(v.ID, "text"), ErrTooLong)
		}
		subjects[i].Vulnerability = v
	}
	if err := l.knowledge.resolve(ctx, subjects); err != nil {
		return nil, err
	}
	if err := l.feedback.attach(ctx, l.catalog, subjects); err != nil {
		return nil, err
	}

	top := l.opts.Top
	queries := make([]method.Query, 0, len(subjects))
	for i := range subjects {
		s := &subjects[i]
		s.rating, _ = cvss.Parse(s.CVSS) // a bad vector costs only the vector
		if s.linkable() {
			queries = append(queries, s.query())
			top = max(top, l.opts.Top+len(s.rejected))
		}
	}
	if len(l.opts.Threats) > 0 {
		top = max(top, threatDepth)
	}
	rankings, err := l.method.Rank(ctx, queries, top)
	if err != nil {
		return nil, err
	}

	if recycler, ok := l.method.(method.Recycler); ok {
		defer recycler.Recycle(rankings)
	}

	results := make([]Result, len(subjects))
	for i := range subjects {
		s := &subjects[i]
		results[i] = s.result()
		if s.linkable() {
			l.fill(&results[i], s, &rankings[0])
			rankings = rankings[1:]
		}
	}
	return results, nil
}
