package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"threatlinker"
	"threatlinker/internal/finetune"
	"threatlinker/internal/hub"
	"threatlinker/internal/input"
	"threatlinker/internal/model"
	"threatlinker/internal/train"
)

const defaultT5 = "google-t5/t5-small"

// tuneFlags are train's flags for fine-tuning a transformer.
type tuneFlags struct {
	finetune.Options
	encoder string
	set     *pflag.FlagSet
}

func (t *tuneFlags) register(all *pflag.FlagSet) {
	t.Options, t.set = finetune.Defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := t.set
	flags.SortFlags = false
	flags.StringVar(&t.encoder, "encoder", "", "fine-tune the transformer with this Hugging Face `name` or folder")
	flags.StringVar(&t.Head, "head", t.Head, "fine-tune with this `head`: classifier, tars or t5")
	flags.BoolVar(&t.LongLabels, "long-labels", false, "have tars read each tactic's goal after its name")
	flags.Float64Var(&t.Negatives, "negatives", t.Negatives, "the `number` of wrong pairs that tars sees for each right one")
	flags.Float64Var(&t.Epochs, "epochs", t.Epochs, "the `number` of passes over the records, which may be a fraction")
	flags.Float64Var(&t.Rate, "learning-rate", 0, "the peak learning `rate` (default: chosen by the network)")
	flags.IntVar(&t.BatchSize, "batch-size", t.BatchSize, "the `number` of records or pairs in a step")
	flags.Float32Var(&t.Dropout, "dropout", t.Dropout, "the dropout `rate`")
	flags.Float64Var(&t.Holdout, "holdout", t.Holdout, "the `share` of the records to validate on")
	flags.IntVar(&t.Layers, "layers", 0, "keep only this `number` of layers, the lowest ones and the top one, for speed")
	flags.IntVar(&t.MaxTokens, "max-tokens", 0, "cut texts to this `number` of tokens, for speed")
	all.AddFlagSet(flags)
}

// wanted reports whether the flags ask for a fine-tuned folder, and checks them. Training anew takes only an encoder.
func (t *tuneFlags) wanted(anew bool) (bool, error) {
	wanted := !anew && (t.set.Changed("encoder") || t.set.Changed("head"))
	var err error
	t.set.VisitAll(func(f *pflag.Flag) {
		if f.Changed && anew && f.Name != "encoder" {
			err = usagef("--%s does not go with --from", f.Name)
		} else if f.Changed && !anew && !wanted {
			err = usagef("--%s needs --encoder or --head", f.Name)
		}
	})
	if t.set.Changed("negatives") && t.Head != finetune.TARS {
		err = usagef("--negatives needs --head tars")
	} else if problem := t.Check(); problem != nil {
		err = usageError{problem}
	}
	return wanted, err
}

// fineTune trains a transformer on the labelled files, and writes its folder.
func (a *app) fineTune(ctx context.Context, f *trainFlags, skip func(error)) error {
	if f.base != "" {
		return usagef("fine-tuning takes no --model; --encoder names what it builds on")
	}
	m, err := model.Load("")
	if err != nil {
		return err
	}
	records, err := readDescribed(ctx, m.Catalog, f.labels, skip)
	if err != nil {
		return err
	}
	task, err := soleTask(model.Task(f.task), records)
	if err != nil {
		return err
	}
	if f.tune.LongLabels && task != model.Tactics {
		return usagef("only tactics have long labels")
	}
	name := cmp.Or(f.tune.encoder, threatlinker.DefaultEncoder)
	if f.tune.Head == finetune.T5 {
		name = cmp.Or(f.tune.encoder, defaultT5)
	}
	files, err := hub.Open(ctx, name, hub.Options{Offline: a.offline, Progress: a.stderr})
	if err == nil {
		f.tune.Seed, f.tune.Progress = f.seed, a.stderr
		err = finetune.Train(ctx, files, train.Examples(m.Catalog, task, records), f.output, f.tune.Options)
	}
	if err != nil {
		return fmt.Errorf("fine-tuning %s: %w", name, err)
	}
	return nil
}

// soleTask returns the task that was asked for, or else the only one that the records have labels for.
func soleTask(asked model.Task, records []input.Record) (model.Task, error) {
	tasks := slices.DeleteFunc(model.Tasks(), func(task model.Task) bool {
		return !slices.ContainsFunc(records, func(r input.Record) bool { return len(train.LabelsOf(&r, task)) > 0 })
	})
	switch {
	case asked != "" && !slices.Contains(tasks, asked):
		return "", &train.NoLabelsError{Task: asked}
	case asked != "":
		return asked, nil
	case len(tasks) == 0:
		return "", errors.New("no record has labels; see `threatlinker train --help`")
	case len(tasks) > 1:
		return "", usagef("the records have labels for %v; choose one with --task", tasks)
	}
	return tasks[0], nil
}
