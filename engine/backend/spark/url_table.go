package spark

import (
	"context"

	"github.com/stagecut/stagecut/engine/backend/spark/carrier"
	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// assumedRows stands in for a size that only the cluster could find.
const assumedRows = 10_000_000

// urlTable is Parquet files that only the cluster can reach.
type urlTable struct {
	name     string
	columns  []storage.Column
	relation connect.Relation
}

// ReadParquet asks the cluster for the columns of the files at some URLs.
func (c *Cluster) ReadParquet(ctx context.Context, urls []string) (storage.Table, error) {
	for _, url := range urls {
		if err := c.paths.check(url); err != nil {
			return nil, err
		}
		if err := c.refuseLake(ctx, url); err != nil {
			return nil, err
		}
	}
	table := &urlTable{
		name: "'" + urls[0] + "'", relation: connect.Parquet(urls, "", map[string]string{"mergeSchema": "true"}),
	}
	execution, err := c.client.Execute(ctx, table.relation.Empty().Query())
	if err != nil {
		return nil, inOurTerms(err)
	}
	defer execution.Close()
	stream, err := execution.Next()
	if err != nil {
		return nil, inOurTerms(err)
	}
	fields, err := carrier.Fields(stream)
	for _, field := range fields {
		t, ok := carrier.SQLType(field)
		if !ok {
			return nil, scalar.Unsupported("the type of column %q", field.Name)
		}
		table.columns = append(table.columns, storage.Column{Name: field.Name, Type: t})
	}
	return table, err
}

func (t *urlTable) Name() string              { return t.name }
func (t *urlTable) Columns() []storage.Column { return t.columns }

func (t *urlTable) Statistics() storage.Statistics { return storage.Statistics{Rows: assumedRows} }

func (t *urlTable) Scan(storage.ScanRequest) (storage.Scan, error) {
	return nil, sqlerr.Unsupported("reading a URL in a statement that does not run on Spark")
}
