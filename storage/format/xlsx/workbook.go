package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Limits on a workbook. The library holds the file in memory, and unpacks its large parts to temporary files.
const (
	maxFileBytes     = 256 << 20
	maxUnpackedBytes = 4 << 30
	maxHeldBytes     = 256 << 20
	largePartBytes   = 16 << 20
)

// oleMagic begins the workbooks of Excel 2003, and those that are encrypted.
const oleMagic = "\xd0\xcf\x11\xe0"

// workbook is an open file.
type workbook struct {
	*excelize.File
	archive *zip.Reader
}

func openWorkbook(in objstore.Reader) (*workbook, error) {
	if in.Size() == 0 {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "it is empty")
	}
	head := make([]byte, len(oleMagic))
	if _, _ = in.ReadAt(head, 0); bytes.Equal(head, []byte(oleMagic)) {
		return nil, sqlerr.Unsupported("a workbook that has a password, or the older format .xls,").
			WithHint("Save it as .xlsx without a password.")
	}
	archive, err := zip.NewReader(in, in.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "it is not a workbook, or is truncated").
			WithHint("If it is text under Excel's name, use read_csv.")
	} else if err != nil {
		return nil, err
	}
	if err := checkSizes(archive); err != nil {
		return nil, err
	}
	file, err := excelize.OpenReader(io.NewSectionReader(in, 0, in.Size()),
		excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: largePartBytes})
	if err != nil && file != nil {
		file.Close()
	}
	return &workbook{file, archive}, err
}

// checkSizes refuses a small file that would unpack to a huge one.
func checkSizes(archive *zip.Reader) error {
	var all, held uint64
	for _, part := range archive.File {
		name, size := strings.ToLower(part.Name), min(part.UncompressedSize64, maxUnpackedBytes+1)
		mayWait := strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
		if all += size; !mayWait || size <= largePartBytes {
			held += size
		}
	}
	if all > maxUnpackedBytes || held > maxHeldBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded,
			"it unpacks to more than the limit of %d GB, or of %d MB without its large sheets",
			maxUnpackedBytes>>30, maxHeldBytes>>20)
	}
	return nil
}

// findSheet returns the name of a sheet as the workbook spells it, or that of the first one that is shown.
func (w *workbook) findSheet(name string) (string, error) {
	sheets := w.GetSheetList()
	if shown := w.shownSheets(); name == "" && len(shown) > 0 {
		return shown[0], nil
	}
	at := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, name) })
	switch {
	case len(sheets) == 0:
		return "", sqlerr.New(sqlerr.DataCorrupted, "it is not a workbook, or has no sheets")
	case at < 0 && name != "":
		return "", sqlerr.New(sqlerr.UndefinedObject, "it has no sheet %q", name).WithHint("%s", w.sheetsHint())
	}
	return sheets[max(at, 0)], nil
}

func (w *workbook) shownSheets() []string {
	return slices.DeleteFunc(w.GetSheetList(), func(sheet string) bool {
		isShown, _ := w.GetSheetVisible(sheet) // The name is the workbook's own.
		return !isShown
	})
}

func (w *workbook) sheetsHint() string {
	return "The option sheet takes one of: " + strings.Join(w.GetSheetList(), ", ") + "."
}

// openSheet returns the XML of a sheet.
func (w *workbook) openSheet(name string) (io.ReadCloser, error) {
	book, err := w.target("", func(r relationship) bool { return strings.HasSuffix(r.Type, "/officeDocument") })
	if err != nil {
		return nil, err
	}
	var id string
	for _, sheet := range w.WorkBook.Sheets.Sheet {
		if sheet.Name == name {
			id = sheet.ID
		}
	}
	sheet, err := w.target(book, func(r relationship) bool { return r.ID == id })
	if err != nil {
		return nil, err
	}
	return w.openPart(sheet)
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// target returns the part that one of another's relationships leads to. The package itself has the name "".
func (w *workbook) target(from string, isWanted func(relationship) bool) (string, error) {
	folder, name := path.Split(from)
	in, err := w.openPart(folder + "_rels/" + name + ".rels")
	if err != nil {
		return "", err
	}
	defer in.Close()
	var list struct{ Relationship []relationship }
	if err := w.decoder(in).Decode(&list); err != nil {
		return "", err
	}
	at := slices.IndexFunc(list.Relationship, isWanted)
	if at < 0 {
		return "", errors.New("a part of the workbook is missing")
	}
	target := strings.ReplaceAll(list.Relationship[at].Target, `\`, "/")
	if absolute, isAbsolute := strings.CutPrefix(target, "/"); isAbsolute {
		return absolute, nil
	}
	return path.Join(folder, target), nil
}

func (w *workbook) openPart(name string) (io.ReadCloser, error) {
	for _, part := range w.archive.File {
		if strings.EqualFold(strings.ReplaceAll(part.Name, `\`, "/"), name) {
			return part.Open()
		}
	}
	return nil, errors.New("it lacks the part " + name)
}

func (w *workbook) decoder(in io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(in)
	decoder.CharsetReader = w.CharsetReader
	return decoder
}
