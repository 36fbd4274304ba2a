//go:build !race

package search

import (
	"fmt"
	"slices"
	"strings"
)

// set is a few moves, from which every history is searched.
type set struct {
	name  string
	moves []move
	// briefHealth is whether health that is shorter than the recovery counts as trouble too.
	briefHealth bool
	// longSilences is whether each silence outlasts the recovery, so that it is more than a restart.
	longSilences bool
	// partsLeave is whether trouble is in parts that come and go, each of which takes its own along.
	partsLeave bool
	// resource is whether it is a custom resource, and unreleased whether that has no release.
	resource, unreleased bool
	// fresh is whether it starts without a status.
	fresh bool
	// plain is whether nothing in it can start a wait again: no gap, pause, progress or new release.
	plain bool
	// forgets is whether evaluate is broken so that it changes any status.
	forgets bool
	// evaluate, if set, is a broken evaluator.
	evaluate evaluator
}

// graph is the states that a set can reach. The first is a healthy operator at release 1, unless the set says otherwise.
type graph struct {
	set
	freshStarts int
	nodes       []node
	// edges has one for each node and move, in that order.
	edges []edge
}

// node remembers the shortest way to a state.
type node struct {
	parent int32
	move   uint8
	// settled has a bit for each move that is known to change nothing more before its Next.
	settled uint16
}

type edge struct {
	to int32
	// hides has a bit for each lasting promise.
	hides uint8
}

// violation is a promise with a history that breaks it.
type violation struct {
	promise promise
	history []move
	// loop, if there is one, can follow the history for ever.
	loop []move
	// timers are those before and after the last move, if that broke the promise.
	timers string
}

func (v *violation) Error() string {
	var words strings.Builder
	fmt.Fprintf(&words, "broken: %s", v.promise)
	for i, m := range slices.Concat(v.history, v.loop) {
		if i == len(v.history) {
			words.WriteString("\n  and then for ever:")
		}
		fmt.Fprintf(&words, "\n    %s", m)
	}
	return words.String() + v.timers
}

// explore visits every state, the nearest first, and stops at a step that breaks a promise.
// A graph with more states than limit has not closed, which is an error too.
func explore(s set, freshStarts, limit int) (*graph, error) {
	type state struct {
		operator operator
		witness  witness
		// silentFor counts the ticks of a silence, if the set has only long ones.
		silentFor int
	}
	g := &graph{set: s, freshStarts: freshStarts, nodes: []node{{}}}
	switch {
	case g.evaluate != nil:
	case g.resource:
		g.evaluate = resource
	default:
		g.evaluate = clusterOperator
	}
	healthy := see(slices.Repeat([]sight{well}, len(s.moves[0].sights))...)
	installed := operator{release: "1"}
	if s.unreleased {
		installed.release = ""
	}
	if !s.fresh {
		installed, _ = g.evaluate(installed, installed.policy(healthy), now, healthy.reports())
	}

	queue, known := []state{{operator: installed.older(1), witness: forgotten}}, map[string]int32{}
	for from := int32(0); len(queue) > 0; from++ {
		at := queue[0]
		queue[0], queue = state{}, queue[1:]
		for i, m := range s.moves {
			if 0 < at.silentFor && at.silentFor <= recovery && !m.sights[0].absent {
				g.edges = append(g.edges, edge{to: from})
				continue
			}
			taken := g.take(at.operator, at.witness, m)
			next := state{operator: taken.after.older(1), witness: taken.is}
			if freshStarts == 1 {
				next.operator = next.operator.withOneFreshStart()
			}
			if s.longSilences && m.sights[0].absent {
				next.silentFor = min(at.silentFor+1, recovery+1)
			}
			key := string(append(append(next.operator.key(), next.witness.key()...), byte(next.silentFor)))
			to, visited := known[key]
			if !visited {
				to = int32(len(g.nodes))
				known[key], g.nodes, queue = to, append(g.nodes, node{parent: from, move: uint8(i)}), append(queue, next)
			}
			g.edges = append(g.edges, edge{to, g.hides(taken)})

			broken := g.broken(taken)
			if g.nodes[to].settled&(1<<i) == 0 && !g.forgets && g.changesEarly(taken) {
				broken = nextIsExact
			}
			g.nodes[to].settled |= 1 << i
			if broken != "" {
				return g, &violation{promise: broken, history: append(g.historyOf(from), m), timers: "\n  before:" + taken.before.timers() + "\n  after:" + taken.after.timers()}
			}
		}
		if len(g.nodes) > limit {
			return g, fmt.Errorf("the graph has not closed after %d states", limit)
		}
	}
	return g, nil
}

func (g *graph) take(o operator, w witness, m move) step {
	newRelease := m.release != "" && m.release != o.release
	if m.stop > 0 {
		o = o.older(m.stop)
	}
	s := step{move: m, before: o.meet(m, now), was: w}
	s.after, s.next = g.evaluate(s.before, s.before.policy(m), now, m.reports())
	s.is = w.watch(m, newRelease, s.after.pending(), g.freshStarts)
	return s
}

func (g *graph) historyOf(n int32) []move {
	var history []move
	for ; n != 0; n = g.nodes[n].parent {
		history = append(history, g.moves[g.nodes[n].move])
	}
	slices.Reverse(history)
	return history
}

// hiding calls visit for each edge from a node on which the trouble of a lasting promise stays hidden.
func (g *graph) hiding(which int, from int32, visit func(move int, to int32)) {
	first := int(from) * len(g.moves)
	for i, e := range g.edges[first : first+len(g.moves)] {
		if e.hides&(1<<which) != 0 {
			visit(i, e.to)
		}
	}
}

// longest returns the longest run of moves in which the trouble of a lasting promise stays hidden.
// It takes away the states that no hiding edge leads to, again and again. Any that are left lie on or behind a cycle.
func (g *graph) longest(which int) ([]move, error) {
	incoming, ticks, last := make([]int32, len(g.nodes)), make([]int, len(g.nodes)), make([]node, len(g.nodes))
	for n := range g.nodes {
		g.hiding(which, int32(n), func(_ int, to int32) { incoming[to]++ })
	}
	var free []int32
	for n, count := range incoming {
		if count == 0 {
			free = append(free, int32(n))
		}
	}
	for i := 0; i < len(free); i++ {
		g.hiding(which, free[i], func(move int, to int32) {
			if ticks[to] <= ticks[free[i]] {
				ticks[to], last[to] = ticks[free[i]]+1, node{parent: free[i], move: uint8(move)}
			}
			incoming[to]--
			if incoming[to] == 0 {
				free = append(free, to)
			}
		})
	}
	if len(free) == len(g.nodes) {
		run := make([]move, slices.Max(ticks))
		for n := int32(slices.Index(ticks, len(run))); ticks[n] > 0; n = last[n].parent {
			run[ticks[n]-1] = g.moves[last[n].move]
		}
		return run, nil
	}
	for n, count := range incoming { // the nearest first
		if count == 0 {
			continue
		}
		if loop := g.shortestLoop(which, int32(n)); loop != nil {
			return nil, &violation{promise: lasting[which], history: g.historyOf(int32(n)), loop: loop}
		}
	}
	panic("states are left, but there is no cycle")
}

// shortestLoop returns the fewest hiding moves that lead from a node back to it, or nil.
func (g *graph) shortestLoop(which int, start int32) []move {
	ways := map[int32][]move{}
	for queue := []int32{start}; len(queue) > 0 && ways[start] == nil; queue = queue[1:] {
		g.hiding(which, queue[0], func(move int, to int32) {
			if ways[to] == nil {
				way := slices.Clip(ways[queue[0]])
				if queue[0] == start {
					way = nil
				}
				ways[to], queue = append(way, g.moves[move]), append(queue, to)
			}
		})
	}
	return ways[start]
}

// runs are the longest runs of moves in which the trouble of each lasting promise stays hidden.
type runs [len(lasting)][]move

// search checks every promise for every history of the set.
func search(s set, freshStarts, limit int) (states int, hidden runs, err error) {
	g, err := explore(s, freshStarts, limit)
	for which := 0; which < len(lasting) && err == nil; which++ {
		hidden[which], err = g.longest(which)
	}
	return len(g.nodes), hidden, err
}
