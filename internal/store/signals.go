package store

import (
	"context"
	"encoding/json/v2"
	"maps"
	"slices"
)

// PutKEV replaces the known exploited vulnerabilities.
func (w *Writer) PutKEV(ctx context.Context, release Release, entries map[Key]KEVEntry) error {
	return w.replace(ctx, KEV, release, len(entries), func(tx *transaction) {
		tx.exec("INSERT OR IGNORE INTO stale SELECT key FROM kev; DELETE FROM kev")
		for key, e := range entries {
			tx.exec("INSERT INTO kev VALUES (?, ?, ?, ?, ?)", key, e.Name, e.Added, e.Due, e.Ransomware)
		}
		tx.exec("INSERT OR IGNORE INTO stale SELECT key FROM kev")
	})
}

// PutEPSS replaces the EPSS scores.
func (w *Writer) PutEPSS(ctx context.Context, release Release, scores map[Key]Forecast) error {
	return w.replace(ctx, EPSS, release, len(scores), func(tx *transaction) {
		tx.exec("DELETE FROM epss")
		for _, key := range slices.Sorted(maps.Keys(scores)) {
			tx.exec("INSERT INTO epss VALUES (?, ?, ?)", int64(key), scores[key].Score, scores[key].Percentile)
		}
	})
}

// PutCurated replaces CTID's mappings.
func (w *Writer) PutCurated(ctx context.Context, release Release, mappings map[Key][]Mapping) error {
	return w.replace(ctx, CTID, release, len(mappings), func(tx *transaction) {
		tx.exec("INSERT OR IGNORE INTO stale SELECT key FROM curated; DELETE FROM curated")
		for key, techniques := range mappings {
			encoded, err := json.Marshal(techniques)
			tx.fail(err)
			tx.exec("INSERT INTO curated VALUES (?, ?)", key, string(encoded))
		}
		tx.exec("INSERT OR IGNORE INTO stale SELECT key FROM curated")
	})
}
