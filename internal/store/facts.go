package store

import (
	"context"
	"database/sql"
	"encoding/json/v2"

	"threatlinker/internal/dbfile"
)

// Facts is all that the store knows about a CVE. The other sources may know one that has no Record.
type Facts struct {
	// Record has the Key 0 if there is none.
	Record
	KEV     *Exploited
	EPSS    *Forecast
	Curated []Mapping
}

// Exploited is an entry of KEV. Dates are YYYY-MM-DD.
type Exploited struct {
	Added, Due string
	Ransomware bool
}

// A KEVEntry is Exploited with the name by which searches find it.
type KEVEntry struct {
	Exploited
	Name string
}

// A Forecast is an EPSS score.
type Forecast struct{ Score, Percentile float64 }

// A Mapping is a technique that CTID's analysts gave a CVE.
type Mapping struct {
	Technique string `json:"id"`
	Role      string `json:"role,omitempty"`
}

// Facts returns what is known about each key, in order.
func (r *Reader) Facts(ctx context.Context, keys []Key) ([]Facts, error) {
	facts := make([]Facts, len(keys))
	return facts, r.view(ctx, func(db *sql.DB) error {
		list := keyList(keys)
		rows, err := readRows(ctx, db, list)
		if err != nil {
			return err
		}
		for i, key := range keys {
			if row, ok := rows[key]; ok {
				facts[i].Record = row.record(key)
			}
		}
		return readSignals(ctx, db, list, facts)
	})
}

func readSignals(ctx context.Context, db *sql.DB, keys string, facts []Facts) error {
	var i int
	var added, due, curated sql.NullString
	var ransomware sql.NullBool
	var score, percentile sql.NullFloat64
	return dbfile.Each(ctx, db, []any{&i, &added, &due, &ransomware, &score, &percentile, &curated}, func() error {
		f := &facts[i]
		if added.Valid {
			f.KEV = &Exploited{added.String, due.String, ransomware.Bool}
		}
		if score.Valid {
			f.EPSS = &Forecast{score.Float64, percentile.Float64}
		}
		if !curated.Valid {
			return nil
		}
		return json.Unmarshal([]byte(curated.String), &f.Curated)
	}, `SELECT wanted.key, added, due, ransomware, score, percentile, techniques FROM json_each(?) AS wanted
		LEFT JOIN kev ON kev.key = wanted.value LEFT JOIN epss ON epss.key = wanted.value LEFT JOIN curated ON curated.key = wanted.value
		WHERE coalesce(added, score, techniques) IS NOT NULL`, keys)
}
