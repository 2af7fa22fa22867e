package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"threatlinker/internal/catalog"
	"threatlinker/internal/input"
	"threatlinker/internal/store"
)

// recordsPerChange is how many records go into one transaction.
const recordsPerChange = 4000

// maxInnerZip leaves the CVE List's baseline, a zip within a zip, room to grow.
const maxInnerZip = 8 << 30

// load puts a job's files into the store.
func (u *updater) load(ctx context.Context, p *plan, j *job) error {
	step := "loading " + j.name
	u.progress(Progress{Step: step})
	if p.Source == CVE || p.Source == NVD {
		return u.loadRecords(ctx, p, j, step)
	}
	if p.Source == EPSS {
		return u.loadEPSS(ctx, p, j.paths[0])
	}
	return unpack(j.paths[0], func(r io.Reader) error {
		n, err := u.loadWhole(ctx, p.Source, transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		if err == nil {
			p.Records += n
		}
		return err
	})
}

// loadWhole replaces a source that comes as one document, and returns its number of records.
func (u *updater) loadWhole(ctx context.Context, source string, r io.Reader) (int, error) {
	switch source {
	case KEV:
		return loadTable(ctx, r, readKEV, u.store.PutKEV)
	case CTID:
		return loadTable(ctx, r, readCTID, u.store.PutCurated)
	}
	read := map[string]func(io.Reader) (catalog.Part, error){CAPEC: catalog.ReadCAPEC, CWE: catalog.ReadCWE, ATTACK: catalog.ReadATTACK}
	part, err := read[source](r)
	if err != nil {
		return 0, err
	}
	return len(part.Entries), u.store.PutCatalog(ctx, source, part)
}

func (u *updater) loadEPSS(ctx context.Context, p *plan, path string) error {
	tables, err := input.ReadTables(path)
	if err != nil {
		return err
	}
	for _, table := range tables {
		n, err := loadTable(ctx, table, readEPSS, u.store.PutEPSS)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		p.Records += n
	}
	return nil
}

func loadTable[F, T any](
	ctx context.Context, file F,
	read func(F) (store.Release, map[store.Key]T, error),
	put func(context.Context, store.Release, map[store.Key]T) error,
) (int, error) {
	release, rows, err := read(file)
	if err != nil {
		return 0, err
	} else if len(rows) == 0 {
		return 0, errNoCVEs
	}
	return len(rows), put(ctx, release, rows)
}

// A batch is what was read of some files.
type batch struct {
	records []store.Record
	skipped []error
	err     error
}

// loadRecords reads on one core and writes on another.
func (u *updater) loadRecords(ctx context.Context, p *plan, j *job, step string) error {
	ctx, cancel := context.WithCancel(ctx)
	batches := make(chan batch, 2)
	go readRecords(ctx, j.paths, batches)
	defer func() {
		cancel()
		for range batches { // waits until the reader has closed its file
		}
	}()
	var done int64
	for b := range batches {
		for _, err := range b.skipped {
			p.Skipped++
			u.notef("skipped %v", err)
		}
		changed, err := u.store.PutCVEs(ctx, p.Source, b.records)
		if err != nil {
			return err
		}
		p.Records += changed
		done += int64(len(b.records))
		u.progress(Progress{Step: step, Done: done})
		if b.err != nil {
			return b.err
		}
	}
	return ctx.Err()
}

func readRecords(ctx context.Context, paths []string, batches chan<- batch) {
	defer close(batches)
	var b batch
	defer func() { batches <- b }()
	opts := input.Options{MaxSize: maxInnerZip}
	if len(paths) == 1 {
		opts.Skip = func(err error) { b.skipped = append(b.skipped, err) }
	}
	for _, path := range paths {
		for r, err := range input.ReadFile(path, opts) {
			if errors.Is(err, input.ErrUnknown) || errors.Is(err, input.ErrEmpty) {
				err = fmt.Errorf("%s: %w", path, errNoCVEs) // their own hints are for link
			}
			switch {
			case ctx.Err() != nil:
				return
			case err != nil && len(paths) > 1:
				b.skipped = append(b.skipped, err) // a file is one record here
			case err != nil:
				b.err = err
			case store.KeyOf(r.ID) != 0 && (r.Description != "" || r.Rejected()):
				b.records = append(b.records, store.Record{
					Key: store.KeyOf(r.ID), Description: r.Description, CWE: r.CWE, CAPEC: r.CAPEC, CVSS: r.CVSS,
					Published: r.Published, Modified: r.Modified, Rejected: r.Rejected(),
				})
			}
			if len(b.records) == recordsPerChange {
				batches <- b
				b = batch{}
			}
		}
	}
}

// isEmptyZip recognises the CVE List's delta of a time without changes.
func isEmptyZip(path string) bool {
	z, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer z.Close()
	return !slices.ContainsFunc(z.File, func(f *zip.File) bool { return !f.FileInfo().IsDir() })
}
