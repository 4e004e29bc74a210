package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog/folder"
)

// replay makes the state that a manifest describes. It trusts nothing there.
func replay(manifest folder.Manifest) (_ *State, lastID uint64, _ error) {
	s := new(State)
	for _, data := range append([][]byte{manifest.Checkpoint}, manifest.Records...) {
		var r record
		err := decodeStrictly(data, &r)
		if err == nil {
			r.upgrade(manifest.Version)
			s, err = r.apply(s)
		}
		if lastID = r.LastID; err != nil {
			return nil, 0, err
		}
	}
	return s, lastID, s.validate(lastID)
}

// decodeStrictly refuses unknown fields, which the next checkpoint would drop.
func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (r *record) apply(before *State) (*State, error) {
	if slices.Contains(r.Schemas, nil) || slices.Contains(r.Roles, nil) || slices.Contains(r.Files, nil) ||
		slices.Contains(r.Functions, nil) {
		return nil, errors.New("it has a null for an object")
	}
	objects := slices.Concat(asObjects(r.Schemas), asObjects(r.Roles), asObjects(r.Files), asObjects(r.Functions))
	if r.Database != nil {
		objects = append(objects, r.Database)
	}
	withEnums := before
	for _, stored := range r.Enums {
		if !slices.IsSortedFunc(stored.Labels, func(a, b types.Label) int { return cmp.Compare(a.Key, b.Key) }) {
			return nil, fmt.Errorf("the labels of type \"%s\" are out of order", stored.Name)
		}
		enum := NewEnum(stored.ID, Name{stored.Schema, stored.Name}, stored.Access, stored.Labels)
		// Only the owner or the comment may be new, and the columns of the type are then not stored again.
		if old, ok := before.Object(enum.ID).(*Enum); ok && NameOf(old) == NameOf(enum) &&
			slices.Equal(old.Labels.All(), stored.Labels) {
			enum.Labels = old.Labels
		}
		objects, withEnums = append(objects, enum), withEnums.with(enum)
	}
	for _, stored := range r.Relations {
		relation, err := stored.load(withEnums)
		if err != nil {
			return nil, fmt.Errorf("relation %d \"%s\": %w", stored.ID, stored.Name, err)
		}
		objects = append(objects, relation)
	}
	s := before
	for _, id := range r.Dropped {
		s = s.without(id)
	}
	s, clash := s.withAll(objects)
	if clash != nil {
		return nil, fmt.Errorf("\"%s\" has no name of its own", NameOf(clash).Name)
	}
	for id, at := range r.Counters {
		if s.ByID(id) == nil || s.ByID(id).Counter == nil {
			return nil, errors.New("it has a counter for no sequence")
		}
		s.ByID(id).Counter.at = at
	}
	return s, nil
}

func asObjects[T Object](list []T) (objects []Object) {
	for _, object := range list {
		objects = append(objects, object)
	}
	return objects
}

// load applies the changes to the relation that a state has, if it has any.
func (stored storedRelation) load(s *State) (_ *Relation, err error) {
	r := *cmp.Or(s.ByID(stored.ID), new(Relation))
	if stored.Name != "" {
		if r.Definition, err = stored.definition(s); err != nil {
			return nil, err
		}
	}
	if r.analysis = cmp.Or(stored.Statistics, r.analysis); r.Definition == nil {
		return nil, errors.New("it has no definition")
	}
	if r.analysis != nil && len(r.analysis.Distinct) != len(r.analysis.Fields) {
		return nil, errors.New("its statistics do not match its columns")
	}
	if r.Sequence != nil && r.Counter == nil {
		r.Counter = new(Counter)
	}
	r.Segments, err = stored.segments(&r)
	return &r, err
}

func (stored storedRelation) segments(r *Relation) ([]Segment, error) {
	segments := slices.DeleteFunc(slices.Clone(r.Segments), func(s Segment) bool {
		return stored.Emptied || slices.Contains(stored.Removed, s.file.Name)
	})
	staying := len(segments)
	for _, file := range stored.Files {
		if !file.IsValid() || file.Rows < 1 || file.Rows > math.MaxUint32 || file.Bucket < 0 ||
			file.Bucket >= max(r.Buckets, 1) || file.Before < 0 || file.Before > staying {
			return nil, fmt.Errorf("its entry for file \"%s\" is invalid", file.Name)
		}
		part := &Part{file: file.File, rows: file.Rows, bucket: file.Bucket}
		segments = slices.Insert(segments, len(segments)-file.Before, Segment{Part: part})
	}
	deleted := rowSet{}
	for _, s := range segments {
		if data, rows := stored.Deleted[s.file.Name], roaring.New(); data != nil {
			if rows.UnmarshalBinary(data) != nil || rows.Validate() != nil ||
				!rows.IsEmpty() && int64(rows.Maximum()) >= s.rows {
				return nil, fmt.Errorf("the deleted rows of file \"%s\" are invalid", s.file.Name)
			}
			deleted.add(s.Part, rows)
		}
	}
	return withoutRows(segments, deleted), nil
}

func (stored storedRelation) definition(s *State) (*Definition, error) {
	d := &Definition{
		ID: stored.ID, Name: Name{stored.Schema, stored.Name}, Kind: stored.Kind, Access: stored.Access,
		Constraints: stored.Constraints, Indexes: stored.Indexes, Sequence: stored.Sequence, Unlogged: stored.Unlogged,
		Options: stored.Options,
	}
	for _, c := range stored.Columns {
		t, ok := c.sqlType(s, 0)
		if !ok {
			return nil, fmt.Errorf("column \"%s\" has an unknown type", c.Name)
		}
		missing, err := loadValue(t, c.Missing)
		if err != nil {
			return nil, err
		}
		d.Columns = append(d.Columns, Column{
			Column: storage.Column{Name: c.Name, Type: t, NotNull: c.NotNull}, Field: c.Field, Default: c.Default,
			IsGenerated: c.Generated, Identity: c.Identity, Missing: missing, Comment: c.Comment,
			Domain: c.Domain, IsDomainArray: c.DomainArray,
		})
	}
	if buckets := stored.Buckets; buckets != nil {
		outside := func(column int) bool { return column < 0 || column >= len(d.Columns) }
		if buckets.Hash != vector.PartitionHash || buckets.Count < 1 || buckets.Count > MaxBuckets ||
			len(buckets.Columns) == 0 || slices.ContainsFunc(buckets.Columns, outside) {
			return nil, errors.New("its buckets are invalid")
		}
		d.Buckets, d.BucketColumns = buckets.Count, buckets.Columns
	}
	if d.SortFields = stored.SortBy; slices.Contains(d.Positions(d.SortFields), -1) {
		return nil, errors.New("it is sorted by a column that it lacks")
	}
	if stored.Query.Text != "" {
		d.View = &View{
			Query: stored.Query, Reads: stored.Reads, Names: stored.QueryNames, IsUnpopulated: stored.Unpopulated,
		}
	}
	return d, nil
}

// validate checks what the rest of the engine takes for granted.
func (s *State) validate(lastID uint64) error {
	files := map[string]bool{}
	for _, part := range s.partsSince(new(State)) {
		if files[part.file.Name] {
			return fmt.Errorf("it lists file \"%s\" twice", part.file.Name)
		}
		files[part.file.Name] = true
	}
	for id, object := range s.objects.All() {
		name := NameOf(object)
		_, isRole := object.(*Role)
		relation, isRelation := object.(*Relation)
		switch {
		case id > lastID || id == 0 && !isRole:
			return fmt.Errorf("\"%s\" has no ID of its own", name.Name)
		case (isRelation || name.Schema != "") && s.Schema(name.Schema) == nil,
			slices.ContainsFunc(object.needs(), func(needed uint64) bool { return s.Object(needed) == nil }):
			return errors.New("it refers to a schema or a relation that it lacks")
		case isRelation && !s.isSound(relation):
			return fmt.Errorf("the definition of \"%s\" contradicts itself", name.Name)
		}
	}
	return nil
}

func (s *State) isSound(r *Relation) bool {
	lacks := func(table *Relation, fields ...string) bool {
		return table == nil || slices.Contains(table.Positions(fields), -1)
	}
	isView := r.Kind == ViewKind || r.Kind == MaterializedViewKind
	return isView == (r.View != nil) && (r.Kind == SequenceKind) == (r.Sequence != nil) &&
		(isView || r.Kind == TableKind || r.Kind == CompositeKind || r.Kind == DomainKind && len(r.Columns) == 1 ||
			r.Sequence != nil && r.Sequence.Increment != 0) &&
		!slices.ContainsFunc(r.Columns, func(c Column) bool {
			return lacks(r, c.Default.Fields()...) || c.Domain != 0 && !s.isDomainOf(c, r)
		}) &&
		!slices.ContainsFunc(r.Indexes, func(x Index) bool {
			return len(x.Keys) == 0 || lacks(r, append(x.Reads(), x.Include...)...)
		}) &&
		!slices.ContainsFunc(r.Constraints, func(c Constraint) bool {
			return lacks(r, slices.Concat(c.Fields, c.SetFields, c.Check.Fields())...) ||
				c.Kind == ForeignKey &&
					(len(c.Fields) != len(c.ParentFields) || lacks(s.ByID(c.Parent), c.ParentFields...))
		})
}

// isDomainOf reports whether what a column has for its domain is one, and cannot lead back to the column.
func (s *State) isDomainOf(c Column, owner *Relation) bool {
	domain := s.ByID(c.Domain)
	return domain != nil && domain.Kind == DomainKind && (!owner.Kind.IsType() || domain.ID < owner.ID)
}
