package rdd_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/rdd"
)

type entry = rdd.Pair[int, string]

func randomEntries(random *rand.Rand) []entry {
	entries := make([]entry, random.IntN(1<<random.IntN(9)))
	keys := 1 + random.IntN(1<<random.IntN(10))
	for i := range entries {
		entries[i] = entry{random.IntN(keys) - keys/2, fmt.Sprint(i, ";")}
	}
	return entries
}

func sameRows[T any](t *testing.T, r *rdd.RDD[T], want []string) {
	t.Helper()
	got, _ := collect(t, rdd.Map(r, func(row T) string { return fmt.Sprint(row) }))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("%sgot  %v\nwant %v", r.DebugString(), got, want)
	}
}

func valuesByKey(entries []entry) map[int][]string {
	groups := map[int][]string{}
	for _, e := range entries {
		groups[e.Key] = append(groups[e.Key], e.Value)
	}
	return groups
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	c := newContext()
	random := rand.New(rand.NewPCG(1, 1))
	source := func(entries []entry) *rdd.RDD[entry] {
		r := rdd.Parallelize(c, entries, rdd.Partitions(1+random.IntN(4)))
		switch random.IntN(4) {
		case 0:
			return rdd.PartitionBy(r, 3)
		case 1:
			sorted := rdd.SortByKeyFunc(r, func(a, b int) int { return cmp.Compare(b/2, a/2) },
				rdd.Partitions(1+random.IntN(5)))
			return rdd.MapValues(sorted, strings.Clone)
		}
		return r
	}
	for range 60 {
		lefts, rights := randomEntries(random), randomEntries(random)
		leftGroups, rightGroups := valuesByKey(lefts), valuesByKey(rights)
		var inner, onlyLeft, onlyRight, cogrouped []string
		for _, l := range lefts {
			for _, r := range rightGroups[l.Key] {
				inner = append(inner, fmt.Sprintf("(%d,(%s,%s))", l.Key, l.Value, r))
			}
			if rightGroups[l.Key] == nil {
				onlyLeft = append(onlyLeft, fmt.Sprintf("(%d,(%s,-))", l.Key, l.Value))
			}
		}
		for _, r := range rights {
			if leftGroups[r.Key] == nil {
				onlyRight = append(onlyRight, fmt.Sprintf("(%d,(-,%s))", r.Key, r.Value))
			}
		}
		for key := range valuesByKey(slices.Concat(lefts, rights)) {
			cogrouped = append(cogrouped, fmt.Sprintf("(%d,(%v,%v))", key, leftGroups[key], rightGroups[key]))
		}
		left, right := source(lefts), source(rights)
		sameRows(t, rdd.Join(left, right), inner)
		sameRows(t, rdd.LeftOuterJoin(left, right), slices.Concat(inner, onlyLeft))
		sameRows(t, rdd.RightOuterJoin(left, right), slices.Concat(inner, onlyRight))
		sameRows(t, rdd.FullOuterJoin(left, right), slices.Concat(inner, onlyLeft, onlyRight))
		sameRows(t, rdd.Cogroup(left, right), cogrouped)
	}
}

func TestGroupingAgreesWithAMap(t *testing.T) {
	c := newContext()
	random := rand.New(rand.NewPCG(2, 2))
	for range 60 {
		entries := randomEntries(random)
		var grouped, concatenated, keys []string
		for key, values := range valuesByKey(entries) {
			grouped = append(grouped, fmt.Sprintf("(%d,%v)", key, values))
			concatenated = append(concatenated, fmt.Sprintf("(%d,%s)", key, strings.Join(values, "")))
			keys = append(keys, fmt.Sprint(key))
		}
		r := rdd.Parallelize(c, entries, rdd.Partitions(1+random.IntN(5)))
		n := rdd.Partitions(1 + random.IntN(5))
		sameRows(t, rdd.GroupByKey(r, n), grouped)
		sameRows(t, rdd.ReduceByKey(r, func(a, b string) string { return a + b }, n), concatenated)
		sameRows(t, rdd.AggregateByKey(r, func() []string { return nil },
			func(a []string, v string) []string { return append(a, v) },
			func(a, b []string) []string { return append(a, b...) }, n), grouped)
		sameRows(t, rdd.Distinct(rdd.Map(r, func(e entry) int { return e.Key }), n), keys)
	}
}

func TestManyKeys(t *testing.T) {
	const keys = 20_000
	c := newContext()
	ones := func(n int) *rdd.RDD[pair] {
		return rdd.Map(numbers(c, n, 2), func(i int) pair {
			return pair{strings.Repeat(fmt.Sprint(i%keys, ";"), i%keys%3), 1}
		})
	}
	perKey := map[string]int{}
	pairs, _ := collect(t, ones(2*keys))
	for _, p := range pairs {
		perKey[p.Key]++
	}
	var want []string
	for _, p := range pairs[:keys] {
		want = append(want, fmt.Sprintf("(%s,(1,%d))", p.Key, perKey[p.Key]))
	}
	sameRows(t, rdd.Join(ones(keys), rdd.ReduceByKey(ones(2*keys), add, rdd.Partitions(1)), rdd.Partitions(2)), want)
}

func TestSortIsStable(t *testing.T) {
	c := newContext()
	random := rand.New(rand.NewPCG(3, 3))
	descending := func(a, b int) int { return cmp.Compare(b, a) }
	for range 100 {
		want := randomEntries(random)
		r := rdd.Parallelize(c, want, rdd.Partitions(1+random.IntN(5)))
		got, _ := collect(t, rdd.SortByKeyFunc(r, descending, rdd.Partitions(1+random.IntN(7))))
		slices.SortStableFunc(want, func(a, b entry) int { return descending(a.Key, b.Key) })
		if !slices.Equal(got, want) {
			t.Fatalf("got  %v\nwant %v", got, want)
		}
	}
}

func TestSortBalancesItsRanges(t *testing.T) {
	const rows, partitions = 40_000, 8
	for _, divisor := range []int{rows, 997} {
		sorted := rdd.SortByKey(byRemainder(numbers(newContext(), rows, 3), divisor), rdd.Partitions(partitions))
		ranges, _ := collect(t, rdd.Glom(sorted))
		for i, pairs := range ranges {
			if even := rows / partitions; len(pairs) < even*8/10 || len(pairs) > even*12/10 {
				t.Errorf("range %d has %d of %d rows", i, len(pairs), rows)
			}
		}
	}
}

func TestReduceByKeyShufflesFarLessThanGroupByKey(t *testing.T) {
	pairs := byRemainder(numbers(newContext(), 100_000, 4), 10)
	_, reduce := collect(t, rdd.ReduceByKey(pairs, add))
	_, group := collect(t, rdd.GroupByKey(pairs))
	const pairBytes = 16
	if r, g := reduce.Stages[0].ShuffleWriteBytes, group.Stages[0].ShuffleWriteBytes; r != 4*10*pairBytes ||
		g != 100_000*pairBytes {
		t.Errorf("ReduceByKey wrote %d bytes and GroupByKey %d", r, g)
	}
	if read := group.Stages[1].ShuffleReadBytes; read != group.Stages[0].ShuffleWriteBytes {
		t.Errorf("%d bytes were read", read)
	}
}

func TestCodecs(t *testing.T) {
	type visit struct {
		From netip.Addr
		Page string
	}
	c := newContext()
	home := visit{netip.MustParseAddr("192.0.2.1"), "/"}
	visits := rdd.Parallelize(c, []visit{home, {netip.MustParseAddr("2001:db8::1"), "/"}, home})
	fails(t, visits.Repartition(2), "rdd: Repartition: cannot encode rdd_test.visit: field From")
	fails(t, visits.Persist(), "supply a codec with RegisterCodec")
	fails(t, rdd.Distinct(visits), "cannot use rdd_test.visit as a key")

	rdd.RegisterCodec(c, netip.Addr.AppendBinary, func(data []byte) (addr netip.Addr, err error) {
		err = addr.UnmarshalBinary(data)
		return addr, err
	})
	got, _ := collect(t, rdd.Distinct(visits).Persist())
	if len(got) != 2 || !slices.Contains(got, home) {
		t.Errorf("got %v", got)
	}
}
