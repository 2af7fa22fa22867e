package input

import (
	"io"
	"os"
)

// A Table is a CSV or TSV file, or one sheet of a workbook, without its blank rows.
type Table struct {
	// Name is the sheet's.
	Name string
	// Rows have trimmed cells, and end with their last filled one.
	Rows [][]string
	// Lines holds each row's number in the file.
	Lines []int
}

// ReadTables reads a file of tables as people save them, with no regard to what they hold.
func ReadTables(path string) (tables []Table, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	add := func(sh *sheet) error {
		table := Table{Name: sh.name}
		defer func() { tables = append(tables, table) }()
		return sh.each(nil, func(r row) error {
			table.Rows, table.Lines = append(table.Rows, r.cells), append(table.Lines, r.line)
			return nil
		})
	}
	err = Unpack(path, f, func(_ string, r io.Reader) error {
		if book, ok := r.(*io.SectionReader); ok {
			return eachSheet(book, DefaultMaxSize, add)
		}
		sh, err := (&source{MaxSize: DefaultMaxSize, in: asText(r)}).openDelimited()
		if err != nil {
			return err
		}
		return add(sh)
	})
	return tables, err
}
