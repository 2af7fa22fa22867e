package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"threatlinker"
	"threatlinker/internal/atomicfile"
	"threatlinker/internal/catalog"
	"threatlinker/internal/eval"
	"threatlinker/internal/hub"
	"threatlinker/internal/input"
	"threatlinker/internal/model"
	"threatlinker/internal/train"
)

type trainFlags struct {
	task, from, base, output string
	labels, exclude          []string
	seed                     uint64
	asGiven                  bool
	tune                     tuneFlags
}

func (a *app) trainCommand() *cobra.Command {
	f := &trainFlags{}
	cmd := &cobra.Command{
		Use:   "train [--task TASK] [--labels FILE]... [--from DIR] [--encoder NAME|DIR] -o MODEL",
		Short: "Train a model",
		Long: `Train a model for link --model.

With --labels alone, the embedded model learns your labels on top of what it knows: for one
--task, or for each task that the files have labels for. A labelled record looks like this:

  {"id":"V-1","description":"SQL injection in the login form","labels":{"capec":["CAPEC-66"]}}

With --from, a whole model is trained anew from a folder of catalogs and CVE records. The embedded
one also has --encoder, which is fine-tuned on all labels and distilled into the model. That makes
it more accurate, and takes up to an hour in place of a minute or two.

With --encoder or --head and no --from, a transformer is fine-tuned on the labels of one task, and
MODEL is a new Hugging Face folder. That takes minutes to hours. If it is interrupted, the same
command resumes it.`,
		Example: `  threatlinker train --task tactics --labels labelled.jsonl -o tactics.model
  threatlinker train --labels feedback.jsonl -o ours.model
  threatlinker train --from mirror --labels techniques.jsonl --exclude test-ids.txt -o new.model
  threatlinker train --labels labelled.jsonl --encoder sentence-transformers/all-MiniLM-L6-v2 -o classifier
  threatlinker train --labels labelled.jsonl --head tars --encoder classifier --epochs 1 -o tars`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.task != "" && !slices.Contains(model.Tasks(), model.Task(f.task)) {
				return usagef("unknown task %q; use one of %v", f.task, model.Tasks())
			}
			return a.train(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.task, "task", "", "learn only this `task` from the labels: capec, cwe, techniques or tactics")
	flags.StringArrayVar(&f.labels, "labels", nil, "a labelled `file`; may be repeated")
	flags.StringVar(&f.from, "from", "", "train anew from this `folder`, which holds what update --from reads")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "a `file` of CVE ids to leave out of --from, such as a test set's")
	flags.StringVar(&f.base, "model", "", "build on this model `file` in place of the embedded one")
	flags.BoolVar(&f.asGiven, "as-given", false, "learn from records only with the CWE and CVSS that they have; the model then needs those too")
	flags.Uint64Var(&f.seed, "seed", 1, "the `seed` of all random choices")
	flags.StringVarP(&f.output, "output", "o", "", "the `path` of the model to write")
	f.tune.register(flags)
	cmd.MarkFlagsOneRequired("output")
	cmd.MarkFlagsOneRequired("labels", "from")
	cmd.MarkFlagsMutuallyExclusive("model", "from")
	for _, other := range []string{"from", "encoder", "head"} {
		cmd.MarkFlagsMutuallyExclusive("as-given", other)
	}
	return cmd
}

func (a *app) train(ctx context.Context, f *trainFlags) error {
	if len(f.exclude) > 0 && f.from == "" {
		return usagef("--exclude needs --from")
	}
	if err := keepInputs(f.output, slices.Concat(f.labels, f.exclude)...); err != nil {
		return err
	}
	skipped := 0
	skip := func(err error) {
		skipped++
		a.notef("skipped %v", err)
	}
	tune, err := f.tune.wanted(f.from != "")
	if err != nil {
		return err
	}
	if tune {
		err = a.fineTune(ctx, f, skip)
	} else {
		// Training takes a while, so it starts only once the output is known to be writable.
		err = atomicfile.Write(f.output, func(w io.Writer) error {
			m, err := a.trainModel(ctx, f, skip)
			if err != nil {
				return err
			}
			return m.Encode(w)
		})
	}
	if err != nil {
		return err
	}
	a.notef("wrote %s", f.output)
	if skipped > 0 {
		return errPartial
	}
	return nil
}

func (a *app) trainModel(ctx context.Context, f *trainFlags, skip func(error)) (*model.Model, error) {
	opts := train.Options{Seed: f.seed, AsGiven: f.asGiven, Progress: a.stderr}
	if f.from != "" {
		files, err := readLabels(f.labels, skip)
		if err != nil {
			return nil, err
		}
		return a.trainAnew(ctx, f, files, opts)
	}
	m, err := model.Load(f.base)
	if err != nil {
		return nil, err
	}
	records, err := readDescribed(ctx, m.Catalog, f.labels, skip)
	if err != nil {
		return nil, err
	}
	return adapt(ctx, m, model.Task(f.task), records, opts)
}

func readLabels(paths []string, skip func(error)) (files [][]input.Record, err error) {
	files = make([][]input.Record, len(paths))
	for i, path := range paths {
		if files[i], err = train.ReadRecords(path, input.Options{Labels: true, Skip: skip}); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// readDescribed returns all labelled records that have a description, and names the labels that the catalog lacks.
func readDescribed(ctx context.Context, cat *catalog.Catalog, paths []string, skip func(error)) ([]input.Record, error) {
	files, err := readLabels(paths, skip)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		if files[i], err = describeFromStore(ctx, path, files[i], skip); err != nil {
			return nil, err
		}
		train.CheckLabels(cat, files[i], func(err error) { skip(fmt.Errorf("%s: %w", path, err)) })
	}
	return slices.Concat(files...), nil
}

func (a *app) trainAnew(ctx context.Context, f *trainFlags, files [][]input.Record, opts train.Options) (*model.Model, error) {
	var excluded []input.Record
	for _, path := range f.exclude {
		records, err := train.ReadRecords(path, input.Options{Skip: func(err error) { a.notef("%v", err) }})
		if err != nil {
			return nil, err
		}
		excluded = append(excluded, records...)
	}
	if f.tune.encoder != "" {
		var err error
		if opts.Encoder, err = hub.Open(ctx, f.tune.encoder, hub.Options{Offline: a.offline, Progress: a.stderr}); err != nil {
			return nil, fmt.Errorf("encoder %s: %w", f.tune.encoder, err)
		}
	}
	corpus, err := train.ReadCorpus(ctx, f.from, a.stderr)
	if err != nil {
		return nil, err
	}
	corpus.Exclude(excluded)
	for i, records := range files {
		if files[i] = corpus.Describe(records); len(files[i]) < len(records) {
			a.notef("%s: left out %d ids that are excluded or not in %s", f.labels[i], len(records)-len(files[i]), f.from)
		}
	}
	if f.task == "" {
		return train.Model(ctx, corpus, files, opts)
	}
	m, err := train.Model(ctx, corpus, files, opts)
	if err != nil || f.task != string(model.Tactics) {
		return m, err
	}
	return adapt(ctx, m, model.Tactics, slices.Concat(files...), opts) // a whole model learns no tactics of its own
}

// adapt fits an adapter for one task or, if task is empty, for each that the records have labels for.
func adapt(ctx context.Context, base *model.Model, task model.Task, records []input.Record, opts train.Options) (*model.Model, error) {
	if task != "" {
		return train.Adapt(ctx, base, task, records, opts)
	}
	m := base
	for _, task := range model.Tasks() {
		adapted, err := train.Adapt(ctx, m, task, records, opts)
		if _, none := errors.AsType[*train.NoLabelsError](err); err != nil && !none {
			return nil, err
		}
		m = cmp.Or(adapted, m)
	}
	if m == base {
		return nil, errors.New("no record has labels; see `threatlinker train --help`")
	}
	return m, nil
}

// describeFromStore gives the records that have only an id the store's text, and skips those that it lacks.
func describeFromStore(ctx context.Context, path string, records []input.Record, skip func(error)) ([]input.Record, error) {
	home, _ := threatlinker.DefaultHome() // records with text need no stored state
	file := eval.File{Name: path, Records: records}
	err := file.Resolve(ctx, home, skip)
	return file.Records, err
}
