package threatlinker

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"threatlinker/internal/catalog"
	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/method"
	"threatlinker/internal/method/hybrid"
	"threatlinker/internal/method/semantic"
	"threatlinker/internal/transformer"
)

// DefaultEncoder is the encoder of the semantic and hybrid methods, unless Options names another.
const DefaultEncoder = "sentence-transformers/all-MiniLM-L6-v2"

func (l *Linker) openSemantic(ctx context.Context) (method.Method, error) {
	similarity, _, err := l.openSimilarity(ctx)
	return similarity, err
}

func (l *Linker) openHybrid(ctx context.Context) (method.Method, error) {
	alpha := *cmp.Or(l.opts.Alpha, new(DefaultAlpha))
	if !(alpha >= 0 && alpha <= 1) {
		return nil, fmt.Errorf("alpha must lie between 0 and 1, not %v", alpha)
	}
	similarity, patterns, err := l.openSimilarity(ctx)
	if err != nil {
		return nil, err
	}
	return hybrid.New(similarity, patterns, alpha), nil
}

func (l *Linker) openSimilarity(ctx context.Context) (*semantic.Method, []*catalog.Entry, error) {
	patterns, err := l.patternsWithProse(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(patterns) == 0 {
		return nil, nil, fmt.Errorf("the %s method needs CAPEC's text; get it with `threatlinker update --only capec`", l.opts.Method)
	}
	l.opts.Encoder = cmp.Or(l.opts.Encoder, DefaultEncoder)
	encoder, err := l.openEncoder(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("encoder %s: %w", l.opts.Encoder, err)
	}
	opts := semantic.Options{CacheDir: filepath.Join(l.opts.Home, "embeddings"), Progress: l.opts.Progress}
	similarity, err := semantic.New(ctx, encoder, patterns, opts)
	return similarity, patterns, err
}

func (l *Linker) openEncoder(ctx context.Context) (*transformer.Encoder, error) {
	files, err := hub.Open(ctx, l.opts.Encoder, hub.Options{Offline: l.opts.Offline, Progress: l.opts.Progress})
	if err != nil {
		return nil, err
	}
	return transformer.Load(files, transformer.Options{Precision: kernel.Best().Fastest(l.opts.Int8)})
}
