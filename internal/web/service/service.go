// Package service is all that the server can do, for the API and the pages alike.
// Nothing in it takes a path or an address from a request, and linking never fetches.
package service

import (
	"bufio"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"threatlinker"
	"threatlinker/internal/catalog"
	"threatlinker/internal/feed"
	"threatlinker/internal/feedback"
	"threatlinker/internal/lookup"
	"threatlinker/internal/model"
	"threatlinker/internal/output"
	"threatlinker/internal/store"
	"threatlinker/internal/userdata"
	"threatlinker/internal/web/analysis"
	"threatlinker/internal/web/jobs"
)

// Config is what the server was started with.
type Config struct {
	Home string
	// Methods are offered beside those that need no set-up. The first is the default.
	Methods []threatlinker.Options
	// Update says where updates come from. A request can only narrow its sources.
	Update feed.Options
}

// A Service is safe for concurrent use.
type Service struct {
	Config
	Lookup   *lookup.Service
	Feedback *feedback.Service
	Analyses *analysis.Library
	Jobs     *jobs.Queue

	methods  []*Method
	store    *store.Reader
	catalogs store.CatalogCache
	closers  []func() error
	buffers  sync.Pool
}

// Open returns a Service whose jobs are running. It tells ended of each that ends. Close it when done.
func Open(ctx context.Context, config Config, log *slog.Logger, ended func(*jobs.Job)) (*Service, error) {
	s := &Service{Config: config, store: store.NewReader(config.Home)}
	s.buffers.New = func() any { return bufio.NewWriterSize(nil, 64<<10) }
	if err := s.open(ctx, log, ended); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Service) open(ctx context.Context, log *slog.Logger, ended func(*jobs.Job)) error {
	db := userdata.New(s.Home)
	s.closers = append(s.closers, s.store.Close, db.Close)
	if err := s.openMethods(ctx); err != nil {
		return err
	}
	s.Analyses = &analysis.Library{DB: db, Linker: s.methods[0].linker}
	base, err := model.Load(s.methods[0].options.Model)
	if err != nil {
		return err
	}
	s.catalogs.Reader, s.catalogs.Base = s.store, base.Catalog

	if s.Lookup, err = lookup.Open(ctx, s.Home); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Lookup.Close)
	if s.Feedback, err = feedback.Open(s.Home); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Feedback.Close)
	handlers := map[string]jobs.Handler{AnalysisJob: s.analyse, EvaluationJob: s.evaluate, UpdateJob: s.update}
	if s.Jobs, err = jobs.Open(ctx, jobs.Options{Home: s.Home, Handlers: handlers, Log: log, Ended: ended}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Jobs.Close)
	return nil
}

// Close stops the jobs, and then releases the files.
func (s *Service) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// Catalog returns as much of the catalog in force as is needed.
func (s *Service) Catalog(ctx context.Context, needs output.Needs) (*catalog.Catalog, error) {
	switch needs {
	case output.Prose:
		return s.store.FullCatalog(ctx, s.catalogs.Base)
	case output.Names:
		return s.catalogs.Get(ctx)
	}
	return nil, nil
}
