package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine/advise"
	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/rules"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
)

// adviceFor returns what would make a bound plan cheaper. With mayProbe it reads tables to find that out.
func (s *statement) adviceFor(bound logical.Query, shown advise.Survey, mayProbe bool) ([]history.Advice, error) {
	db := s.session.db
	query := advise.Query{
		Context: s.ctx, Bound: bound, Origins: s.names.Origins, Shown: shown,
		Binder: bind.Binder{Catalog: &s.names, Env: &s.env}, Settings: s.names.Physical,
		Optimize: func(q logical.Query) (logical.Query, error) {
			// That rule changes no cut, and turns expressions into ones that SQL cannot spell.
			disabled := append(slices.Clip(s.tx.Settings.DisabledRules), "share_json_parsing")
			return rules.Optimize(q, rules.Options{Env: &s.env, Disabled: disabled})
		},
		MemoryLimit: db.shared.Memory.Limit(), MostMemory: db.mostMemory(), IsOnDisk: db.config.DBDir != "",
	}
	ast.Inspect(s.node, func(node ast.Node) bool {
		_, isStar := node.(*ast.Star)
		query.HasStar = query.HasStar || isStar
		return true
	})
	if query.SearchPath, _ = s.tx.Settings.Lookup("search_path"); mayProbe {
		query.Probe = func(probe logical.Query) (vector.Stream, error) {
			return db.local.Start(backend.Request{
				Context: s.ctx, Query: probe, Env: &s.env, Settings: s.names.Physical,
			})
		}
	}
	return query.Advice()
}

// advisedPart returns what can be bound again of a statement that has run, or nil.
func advisedPart(node ast.Statement) ast.Statement {
	switch node := node.(type) {
	case *ast.Query, ast.Changing:
		return node
	case *ast.Copy:
		return node.Query
	case *ast.CreateTable:
		if node.Query != nil {
			return node.Query
		}
	}
	return nil
}

// remember enters a run of the statement in the workload, and offers its advice to the history.
func (s *statement) remember(execution *exec.Execution) {
	root, db, metrics := execution.Tree(), s.session.db, execution.Metrics()
	size, values := s.textBytes, slices.Clone(s.binder.ParamValues)
	for _, value := range values {
		size += len(value.Bytes)
	}
	if root == nil || size > advise.LongestText {
		return
	}
	for i := range values {
		values[i].Bytes = strings.Clone(values[i].Bytes)
	}
	recent := &advise.Recent{
		Key: advise.Key{Role: s.names.Role(), Text: s.text, Offset: s.node.Offset()}, Node: s.node,
		Owner: s.session.state.Owner, Settings: s.tx.Settings,
		ParamTypes: s.binder.ParamTypes, ParamValues: values,
		Survey: advise.NewSurvey(root, metrics, db.shared.Memory.Limit()),
	}
	for _, stage := range metrics {
		recent.Work += stage.TaskTime
	}
	if db.workload.Add(recent); s.record == nil {
		return
	}
	key, shown := recent.Key, recent.Survey
	s.record.Advice = func() []history.Advice {
		ctx, cancel := context.WithTimeout(context.Background(), pageAdviceTime)
		defer cancel()
		return db.adviceAgain(ctx, db.workload.Find(key), shown, true)
	}
}

// pageAdviceTime is how long a page may wait for its advice.
const pageAdviceTime = 10 * time.Second

// adviceAgain binds a statement that has run, as its role and with its settings, over the tables as they are now. One
// that no longer binds gets no advice.
func (d *Database) adviceAgain(
	ctx context.Context, recent *advise.Recent, shown advise.Survey, mayProbe bool,
) (advice []history.Advice) {
	if recent == nil || ctx.Err() != nil {
		return nil
	}
	state, err := session.New(d.shared, recent.Owner, nil)
	if err != nil {
		return nil
	}
	s := d.sessionOver(state, SessionOptions{Role: recent.Owner.Login, User: recent.Owner.User})
	defer state.Close()
	defer s.rollback()
	defer sqlerr.Contain(&err)
	tx := state.Begin()
	if tx.Settings, err = recent.Settings.With(settings.ReadOnly, settings.OnOff(true)); err != nil {
		return nil
	}
	tx.TakeSnapshot()
	st := s.newStatement(ctx, Params{recent.ParamTypes, recent.ParamValues})
	defer st.runner.Close()
	defer st.names.FreeRejects()
	// Nothing of the statement itself may run again, as the source of a PIVOT would.
	st.names.Origins, st.binder.Texts = map[storage.Table]resolve.Origin{}, nil
	if st.node = recent.Node; st.names.Role() != recent.Role {
		return nil
	}
	if plan, err := st.planExplained(st.node); err == nil {
		advice, _ = st.adviceFor(plan.Query, shown, mayProbe)
	}
	return advice
}

// Advice implements [pgcatalog.Session].
func (c *caller) Advice(ctx context.Context) (list []pgcatalog.Advice) {
	db := c.session.db
	again := func(recent *advise.Recent) []history.Advice { return db.adviceAgain(ctx, recent, recent.Survey, false) }
	for _, total := range db.workload.Advice(c.who.Current.Role, again) {
		list = append(list, pgcatalog.Advice{
			Why: total.Why, SQL: total.SQL, Example: parse.Redact(total.Example), SavesBytes: total.SavesBytes,
			RewritesBytes: total.RewritesBytes, Queries: total.Statements, Runs: total.Runs,
		})
	}
	return list
}
