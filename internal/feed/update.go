// Package feed fills and refreshes the local store, from the publishers or from a folder.
package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"threatlinker/internal/download"
	"threatlinker/internal/report"
	"threatlinker/internal/store"
)

// Options configures an update. Only Home is needed.
type Options struct {
	Home string
	// From is a folder to load, in place of the publishers' servers.
	From string
	// Only limits the update to some of Sources.
	Only []string
	// Offline forbids every connection.
	Offline bool
	// Getenv reads the variables that move the publishers' addresses. It defaults to os.Getenv.
	Getenv func(string) string
	// Retry tunes the pauses after a failed request.
	Retry download.Options

	// Progress is told often how far the current step is, and Note of each thing worth a line in a log.
	// They are called one at a time.
	Progress func(Progress)
	Note     func(string)
}

// Progress is the state of one step of an update.
type Progress struct {
	Step string `json:"step"`
	Done int64  `json:"done"`
	// Total is 0 when it is not known.
	Total int64 `json:"total"`
	// Bytes tells that the step counts bytes, not records.
	Bytes bool `json:"bytes"`
}

// A Report says what an update did.
type Report struct {
	Sources []Outcome `json:"sources"`
	// Linked is the number of CVEs that were linked for search and reverse lookups.
	Linked int `json:"linked"`
}

// An Outcome says what became of one source.
type Outcome struct {
	Source string `json:"source"`
	// Files and Records count what was loaded, and Skipped the malformed records.
	Files   int    `json:"files"`
	Records int    `json:"records"`
	Skipped int    `json:"skipped"`
	Error   string `json:"error,omitempty"`
}

// Sources returns the names that Options.Only takes.
func Sources() []string { return store.SourceNames() }

// Check reports a mistake in the options themselves.
func (o *Options) Check() error {
	for _, name := range o.Only {
		if !slices.Contains(Sources(), name) {
			return fmt.Errorf("unknown source %q; use some of %s", name, strings.Join(Sources(), ", "))
		}
	}
	if o.Offline && o.From == "" {
		return errors.New("an update needs the network; to work offline, load a folder with --from")
	}
	return nil
}

// A plan is the work for one source.
type plan struct {
	Outcome
	jobs []job
	err  error
}

// An updater is one run of Update.
type updater struct {
	Options
	store  *store.Writer
	client *download.Client
	marks  map[string]string
}

// Update loads what has changed, and then links the changed CVEs. A source that fails does
// not hold up the others. After an error or a cancel, the store is usable, and the next call carries on.
func Update(ctx context.Context, opts Options) (done Report, err error) {
	if err := opts.Check(); err != nil {
		return done, err
	}
	opts.Retry.RetryForbidden = true
	u := &updater{Options: opts, client: download.New(opts.Retry)}
	files, err := u.findFiles()
	if err != nil {
		return done, err
	}
	if u.store, err = store.OpenWriter(ctx, opts.Home); err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, u.store.Close()) }()
	if u.marks, err = u.store.Marks(ctx); err != nil {
		return done, err
	}

	var failed []string
	for _, p := range u.plan(ctx, files) {
		if p.err == nil {
			p.err = u.run(ctx, p)
		}
		if ctx.Err() != nil {
			return done, ctx.Err()
		}
		if p.err != nil {
			p.Error, failed = p.err.Error(), append(failed, p.Source)
		}
		u.notef("%s: %s", p.Source, p.summary())
		done.Sources = append(done.Sources, p.Outcome)
	}
	if done.Linked, err = u.index(ctx); err == nil && len(failed) > 0 {
		err = fmt.Errorf("could not update %s; what was stored before is kept, and the next run carries on", strings.Join(failed, ", "))
	}
	return done, err
}

// findFiles returns the files in the folder From, if there is one.
func (u *updater) findFiles() (map[string][]string, error) {
	if u.From == "" {
		return nil, nil
	}
	files, err := Find(u.From)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no feed files; keep their publishers' names, which `threatlinker update --help` lists", u.From)
	}
	return files, err
}

// plan finds what each wanted source needs, before anything large is fetched.
func (u *updater) plan(ctx context.Context, files map[string][]string) []*plan {
	var plans []*plan
	var absent []string
	var asking sync.WaitGroup // all publishers at once, so that a dead line costs one round of retries
	u.progress(Progress{Step: "looking for changes"})
	for _, source := range Sources() {
		p := &plan{Source: source}
		switch {
		case len(u.Only) > 0 && !slices.Contains(u.Only, source):
			continue
		case u.From == "":
			asking.Go(func() { p.jobs, p.err = u.planDownloads(ctx, source) })
		case len(files[source]) > 0:
			p.jobs, p.err = planFolder(files[source])
		case len(u.Only) > 0:
			p.err = fmt.Errorf("%s holds no file of this source", u.From)
		default:
			absent = append(absent, source)
			continue
		}
		plans = append(plans, p)
	}
	asking.Wait()
	if len(absent) > 0 {
		u.notef("%s holds no files for %s", u.From, strings.Join(absent, ", "))
	}
	u.announce(plans)
	return plans
}

// announce says how much will be downloaded.
func (u *updater) announce(plans []*plan) {
	var files, unsized int
	var size int64
	for _, p := range plans {
		for _, j := range p.jobs {
			if j.url == "" || p.err != nil || u.isLoaded(p.Source, &j) {
				continue
			}
			files, size = files+1, size+max(j.size, 0)
			if j.size <= 0 {
				unsized++
			}
		}
	}
	switch {
	case unsized > 0:
		u.notef("downloading %s: %s, and %d of unknown size", report.Count(files, "file"), humanize.Bytes(uint64(size)), unsized)
	case files > 0:
		u.notef("downloading %s: %s", report.Count(files, "file"), humanize.Bytes(uint64(size)))
	}
}

func (o *Outcome) summary() string {
	switch {
	case o.Error != "":
		return "failed: " + o.Error
	case o.Records == 0 && o.Skipped == 0:
		return "up to date"
	case o.Skipped > 0:
		return fmt.Sprintf("loaded %s, skipped %d", report.Count(o.Records, "record"), o.Skipped)
	}
	return "loaded " + report.Count(o.Records, "record")
}

func (u *updater) notef(format string, args ...any) {
	if u.Note != nil {
		u.Note(fmt.Sprintf(format, args...))
	}
}

func (u *updater) progress(p Progress) {
	if u.Progress != nil {
		u.Progress(p)
	}
}
