package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"threatlinker/internal/zipcheck"
)

// readWorkbook reads every visible sheet that has a list or a report on it.
func (s *source) readWorkbook(book *io.SectionReader) error {
	var passed []string
	read := 0
	err := eachSheet(book, s.MaxSize, func(sh *sheet) error {
		s.sheet = sh.name
		switch err := s.readSheet(sh); {
		case errors.Is(err, ErrUnknown):
			passed = append(passed, sh.name)
		case errors.Is(err, ErrEmpty):
		default:
			read++
			return err
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case read == 0 && len(passed) == 0:
		return ErrEmpty
	case read == 0:
		return errNoColumns
	}
	for _, name := range passed {
		s.warnf("sheet %s was passed over: it has no id or description column", name)
	}
	return nil
}

func eachSheet(book *io.SectionReader, maxSize int64, use func(*sheet) error) error {
	if book.Size() > maxSize {
		return tooLarge("the workbook", maxSize)
	}
	f, err := excelize.OpenReader(book, excelize.Options{UnzipSizeLimit: maxSize, UnzipXMLSizeLimit: maxSize, RawCellValue: true})
	if err != nil {
		return fmt.Errorf("the workbook is damaged, or unpacks to more than --max-size: %w", err)
	}
	defer f.Close()
	if err := zipcheck.Verify(book, book.Size()); err != nil {
		return fmt.Errorf("the workbook is damaged: %w", err)
	}
	z, err := zip.NewReader(book, book.Size())
	if err != nil {
		return err
	}
	parts, err := sheetParts(z)
	if err != nil {
		return fmt.Errorf("the workbook is damaged: %w", err)
	}
	for _, name := range f.GetSheetList() {
		if visible, _ := f.GetSheetVisible(name); !visible {
			continue
		}
		w, err := openWorksheet(f, name, z, parts[name])
		if err != nil {
			return fmt.Errorf("sheet %s is damaged: %w", name, err)
		}
		if err := cmp.Or(use(&sheet{name: name, next: w.next}), w.rows.Close()); err != nil {
			return err
		}
	}
	return nil
}

// A worksheet gives the value of a cell merged downwards, such as a host beside its findings, in each of its rows.
type worksheet struct {
	rows *excelize.Rows
	line int
	// merged holds the merged cells by their first row, and open those that reach the current row, by column.
	merged map[int][]mergedCell
	open   map[int]mergedCell
}

type mergedCell struct {
	column, lastRow int
	value           string
}

// sheetParts returns the file that holds each sheet, by the sheet's name.
func sheetParts(z *zip.Reader) (map[string]string, error) {
	targets, parts := map[string]string{}, map[string]string{}
	err := walkPart(z, "xl/_rels/workbook.xml.rels", "Relationship", func(e *element) error {
		target, absolute := strings.CutPrefix(e.attribute("Target"), "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		targets[e.attribute("Id")] = target
		return nil
	})
	return parts, errors.Join(err, walkPart(z, "xl/workbook.xml", "sheet", func(e *element) error {
		if i := slices.IndexFunc(e.attributes, func(name string) bool { return strings.HasSuffix(name, ":id") }); i >= 0 {
			parts[e.attribute("name")] = targets[e.attribute(e.attributes[i])]
		}
		return nil
	}))
}

// walkPart calls use with each element of one name in a file of a workbook.
func walkPart(z *zip.Reader, part, name string, use func(*element) error) error {
	f, err := z.Open(part)
	if err != nil {
		return err
	}
	defer f.Close()
	x := newXMLStream(&source{MaxSize: DefaultMaxSize, in: asText(f)})
	if _, err := x.next(nil); err != nil {
		return err
	}
	return x.walk(elements{name: use})
}

// openWorksheet first goes through the sheet's own file. That finds damage, at which excelize would end
// the sheet without a word, and the merged cells, for which it would hold the whole sheet in memory.
func openWorksheet(f *excelize.File, name string, z *zip.Reader, part string) (w *worksheet, err error) {
	w = &worksheet{merged: map[int][]mergedCell{}, open: map[int]mergedCell{}}
	err = walkPart(z, part, "mergeCell", func(e *element) error {
		from, to, _ := strings.Cut(e.attribute("ref"), ":")
		column, first, _ := excelize.CellNameToCoordinates(from)
		if _, last, _ := excelize.CellNameToCoordinates(to); column > 0 && last > first {
			w.merged[first] = append(w.merged[first], mergedCell{column: column - 1, lastRow: last})
		}
		return nil
	})
	if err == nil {
		w.rows, err = f.Rows(name)
	}
	return w, err
}

func (w *worksheet) next() (row, error) {
	if !w.rows.Next() {
		if err := w.rows.Error(); err != nil {
			return row{}, err
		}
		return row{}, io.EOF
	}
	w.line++
	cells, err := w.rows.Columns(excelize.Options{RawCellValue: true})
	for column, m := range w.open {
		if m.lastRow < w.line {
			delete(w.open, column)
		} else if len(cells) > 0 {
			cells = append(cells, make([]string, max(column+1-len(cells), 0))...)
			cells[column] = m.value
		}
	}
	for _, m := range w.merged[w.line] {
		m.value = at(cells, &m.column)
		w.open[m.column] = m
	}
	return row{cells: cells, line: w.line}, err
}
