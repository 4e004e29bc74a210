package listing

import (
	"cmp"
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/listing/hive"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// Request names files to read as one table.
type Request struct {
	// Paths are files, folders or patterns. There is at least one.
	Paths []string
	// Format, if it is nil, is told by the files.
	Format *format.Format
	// Lake, if not nil, says that the one path is such a table.
	Lake    *Lake
	Options []format.Option
	// Wanted and Rejects are passed on in [format.Source].
	Wanted  []storage.Column
	Rejects *format.Rejects
}

// Read opens files as they are now. The table also has a method Version, whose result
// changes whenever a file does.
func (f *Folder) Read(ctx context.Context, request Request) (storage.Table, error) {
	name := "'" + remote.Redact(request.Paths[0]) + "'"
	if len(request.Paths) > 1 {
		name += ", ..."
	}
	return f.read(ctx, name, request)
}

// read starts again if a file changes between the listing and the first look at it.
func (f *Folder) read(ctx context.Context, name string, request Request) (table storage.Table, err error) {
	if ctx = f.counted(ctx); request.Lake == nil {
		request.Lake = f.lakeAt(ctx, request)
	}
	if request.Rejects != nil && (request.Lake != nil || request.Format == nil || !request.Format.CanReject) {
		return nil, sqlerr.Unsupported("going on past bad rows in this format").
			WithHint("That is for CSV, JSON and Excel files.")
	}
	if request.Lake != nil {
		return f.readLake(ctx, name, request)
	}
	for range maxAttempts {
		if table, err = f.readOnce(ctx, name, request); !isChange(err) {
			break
		}
		f.statement.forgetListings()
	}
	if err != nil {
		return nil, err
	}
	return table, nil
}

func (f *Folder) readOnce(ctx context.Context, name string, request Request) (storage.Table, error) {
	options, err := readOptionsOf(request)
	if err != nil {
		return nil, err
	}
	sources, err := f.find(ctx, request.Paths, request.Format)
	if err != nil {
		return nil, err
	}
	if request.Format == nil {
		if request.Format, err = commonFormat(sources); err != nil {
			return nil, err
		}
	}
	columns, values, err := options.constants(sources)
	if err != nil {
		return nil, err
	}
	opened := format.Source{
		Name: name, ConstantColumns: columns, Wanted: request.Wanted, Options: options.rest, Rejects: request.Rejects,
	}
	if options.filename {
		opened.Reserved = "filename"
	}
	table := &versioned{folder: f, sources: sources, deferred: f.deferSome(request, sources, columns, values)}
	if table.deferred != nil {
		some := opened
		some.ConstantColumns = append(slices.Clip(columns), storage.Unopened)
		for i, s := range sources {
			if table.deferred.isOpened[i] {
				some.Files = append(some.Files, f.file(s, append(slices.Clip(values[i]), types.Null)))
			}
		}
		table.Table, err = f.openAs(ctx, request.Format, some)
		if stored, ok := table.Table.(format.Overrider); err != nil || !ok || !stored.OverridesFolders() {
			f.statement.HasDeferred = true
			return table, err
		}
		table.deferred = nil // The folders' names do not tell which files a filter leaves.
	}
	for i, s := range sources {
		opened.Files = append(opened.Files, f.file(s, values[i]))
	}
	table.Table, err = f.openAs(ctx, request.Format, opened)
	return table, err
}

func (f *Folder) openAs(ctx context.Context, as *format.Format, source format.Source) (storage.Table, error) {
	if as.IsText && format.AreRemote(source.Files) {
		f.warm(ctx, source.Files)
	}
	return as.Open(ctx, source)
}

func (f *Folder) file(s source, constants []types.Value) format.File {
	open := func(ctx context.Context) (objstore.Reader, error) { return f.open(ctx, s) }
	file := format.File{Name: s.name, Path: f.local.Path(s.Path), Constants: constants, Open: open}
	if file.IsRemote = objstore.IsURL(s.Path); file.IsRemote {
		file.Path = s.name
	}
	return file
}

// TextFile is a file for COPY to read in its own way.
type TextFile struct {
	format.File
	// IsNamed says that the path named the file itself, and not a folder or a pattern.
	IsNamed bool
}

// Partition returns the keys of the key=value folders that the file lies in, and their values as text.
func (t TextFile) Partition() (keys []string, values []types.Value, err error) {
	return hive.Keys(t.Name)
}

// TextFiles finds the files that a path stands for.
func (f *Folder) TextFiles(ctx context.Context, path string) ([]TextFile, error) {
	sources, err := f.find(ctx, []string{path}, csv.Format)
	files := make([]TextFile, len(sources))
	for i, s := range sources {
		files[i] = TextFile{f.file(s, nil), s.isNamed}
	}
	return files, err
}

// Example returns one of the files that a path stands for, and their format if anything tells it.
func (f *Folder) Example(ctx context.Context, path string) (name string, common *format.Format, err error) {
	if f.lakeAt(ctx, Request{Paths: []string{path}}) != nil {
		return path, parquet.Format, nil
	}
	sources, err := f.find(ctx, []string{path}, nil)
	if err != nil {
		return "", nil, err
	}
	if slices.ContainsFunc(sources, source.isReadable) {
		common, err = commonFormat(sources)
	}
	return sources[0].name, common, err
}

func (s source) isReadable() bool { return s.format != nil && s.format.Open != nil }

func commonFormat(sources []source) (*format.Format, error) {
	first := sources[0]
	for _, s := range sources {
		switch {
		case !s.isReadable():
			return nil, sqlerr.New(sqlerr.WrongObjectType, "the name of %q does not tell its format", s.name).
				WithHint("Use %s.", builtin.Readers())
		case s.format != first.format:
			return nil, sqlerr.New(sqlerr.WrongObjectType, "%q and %q have different formats", first.name, s.name).
				WithHint("Use %s, which take only their own files from a folder.", builtin.Readers())
		}
	}
	return first.format, nil
}

// readOptions are the options that all formats have.
type readOptions struct {
	hive, hiveTypes, filename bool
	// rest are left for the format.
	rest []format.Option
}

func readOptionsOf(request Request) (readOptions, error) {
	o := readOptions{hive: true, hiveTypes: true}
	switches := map[string]*bool{
		"hive_partitioning": &o.hive, "hive_types_autocast": &o.hiveTypes, "filename": &o.filename,
	}
	for i, option := range request.Options {
		var err error
		switch value := switches[option.Name]; {
		case slices.ContainsFunc(request.Options[:i], func(earlier format.Option) bool {
			return earlier.Name == option.Name
		}):
			return o, sqlerr.New(sqlerr.SyntaxError, "option %q is given more than once", option.Name)
		case value != nil:
			if *value, err = option.Bool(); err != nil {
				return o, err
			}
		default:
			o.rest = append(o.rest, option)
		}
	}
	return o, nil
}

// constants returns the columns that have one value per file, and each file's values.
func (o readOptions) constants(sources []source) (columns []storage.Column, values [][]types.Value, err error) {
	values = make([][]types.Value, len(sources))
	names := make([]string, len(sources))
	for i, s := range sources {
		names[i] = s.name
	}
	if o.hive {
		if columns, err = hive.Columns(names, values, o.hiveTypes); err != nil {
			return nil, nil, err
		}
	}
	if !o.filename {
		return columns, values, nil
	}
	if slices.ContainsFunc(columns, func(c storage.Column) bool { return c.Name == "filename" }) {
		return nil, nil, sqlerr.New(sqlerr.DuplicateColumn, `a partition column is already named "filename"`)
	}
	for i, s := range sources {
		values[i], err = append(values[i], types.Value{Bytes: s.name}), cmp.Or(err, types.CheckText(s.name))
	}
	return append(columns, storage.Column{Name: "filename", Type: types.Of(types.Text)}), values, err
}
