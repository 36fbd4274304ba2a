// Package controllers tests package versioning against the real kube-controller-manager. Run it with make controllers.
//
// Each scenario makes one workload and plays events on it in a seeded random order. A scripted scheduler and
// kubelet run its pods, so they know the truth about each. Operators report on what the controllers write, and
// a judge that sees only the truth checks their statuses. Time is virtual: two hours cost no more than a second.
package controllers

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/versioning"
)

var (
	seeds     = flag.Int("seeds", 0, "how many scenarios to play for each workload")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first")
)

// operator reports on the workload, and has its status judged.
type operator struct {
	name string
	// spoil, if set, makes its reports wrong, to show that the judge notices.
	spoil func(*conditions.Report)
	story *conditionstest.Story
	judge judge
	// broke has, for each rule that it has broken, the first time.
	broke map[rule]string
	last  string
	// alarmed is whether it has ever been Degraded, or unavailable after its install.
	alarmed bool
}

func (o *operator) upgrade(release string) {
	o.story.Upgrade(release)
	o.judge.changing, o.judge.well = true, spell{}
}

func (o *operator) reconcile(w *world, seen sight, t truth) {
	operand := versioning.Operand{Name: "web", Version: t.release, Image: w.wanted.image, Generation: w.generation}
	report := seen.report(operand)
	if o.judge.withPods {
		report = seen.report(operand, seen.pods...)
	}
	if o.spoil != nil {
		o.spoil(&report)
	}
	o.story.Report(report)
	o.last = fmt.Sprintf("report: %+v\nworkload: %s", report, seen.summary)
	o.check(t, w.now)
}

func (o *operator) advance(d time.Duration, t truth, now time.Time) {
	o.story.Advance(d)
	o.check(t, now)
}

var advice = regexp.MustCompile(`delete |--force`)

func (o *operator) check(t truth, now time.Time) {
	status := o.story.Status()
	state := conditionstest.StateOf(status)
	broken := o.judge.check(state, t, now)
	if state.Available && !state.Degraded && advice.MatchString(fmt.Sprint(status.Conditions)) {
		broken = append(broken, badAdvice)
	}
	o.alarmed = o.alarmed || state.Degraded || !state.Available && state.Version != ""
	for _, r := range broken {
		if o.broke[r] == "" {
			o.broke[r] = fmt.Sprintf("at %s\ntruth: %+v\n%s\nstatus: %+v", now.Format("Jan 2 15:04:05"), t, o.last, status)
		}
	}
}

func dropping(effects ...conditions.Effect) func(*conditions.Report) {
	return func(r *conditions.Report) {
		r.Findings = slices.DeleteFunc(r.Findings, func(f conditions.Finding) bool { return slices.Contains(effects, f.Effect) })
	}
}

func changing(edit func(*conditions.Finding)) func(*conditions.Report) {
	return func(r *conditions.Report) {
		for i := range r.Findings {
			edit(&r.Findings[i])
		}
	}
}

// mistakes has, for each rule, a mistake that an operator could make and that must break it.
var mistakes = map[rule]func(*conditions.Report){
	versionTooEarly: dropping(conditions.Unfinished),
	outageHidden:    changing(func(f *conditions.Finding) { f.NormalInRollout = true }),
	faultHidden:     dropping(conditions.Degraded),
	falseAlarm:      changing(func(f *conditions.Finding) { f.Delay, f.Grace = time.Minute, 0 }),
	falseOutage:     changing(func(f *conditions.Finding) { f.NormalInRollout = false }),
	falseProgress: changing(func(f *conditions.Finding) {
		if f.Effect == conditions.Unfinished {
			f.Effect = conditions.Progressing
		}
	}),
	badAdvice:  changing(func(f *conditions.Finding) { f.Message += f.Remedy }),
	notSettled: func(r *conditions.Report) { r.Delays.Recovery = time.Hour },
}

// counter counts what happened in all scenarios.
type counter struct {
	mutex  sync.Mutex
	counts map[string]int
}

var tally = counter{counts: map[string]int{}}

func (c *counter) add(what string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.counts[what]++
}

func TestAgainstTheRealControllers(t *testing.T) {
	if *seeds == 0 {
		t.Skip("run make controllers, or pass -seeds")
	}
	c := startCluster(t)
	t.Run("scenarios", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			for i, s := range shapes {
				t.Run(fmt.Sprintf("%s, seed %d", s.name, seed), func(t *testing.T) {
					t.Parallel()
					playScenario(newWorld(t, c, s, seed, i))
				})
			}
		}
		for i, life := range healthyLives {
			t.Run(life.name, func(t *testing.T) {
				t.Parallel()
				playHealthyLife(newWorld(t, c, life.shape, life.seed, len(shapes)+i), life.live)
			})
		}
	})
	t.Run("every event happened, and the judge caught every mistake", func(t *testing.T) {
		for _, e := range slices.Concat(harmless, harmful) {
			assert.Positive(t, tally.counts[e.name], e.name)
		}
		assert.Positive(t, tally.counts[unrecordedRollout], unrecordedRollout)
		assert.Positive(t, tally.counts[realMarks], realMarks)
		for r := range mistakes {
			assert.Positive(t, tally.counts["caught: "+string(r)], r)
		}
		for _, what := range slices.Sorted(maps.Keys(tally.counts)) {
			t.Logf("%5d %s", tally.counts[what], what)
		}
	})
}

func newWorld(t *testing.T, c client.Client, s shape, seed, index int) *world {
	w := &world{
		t: t, client: c, shape: s, random: rand.New(rand.NewPCG(uint64(seed), uint64(index))), namespace: fmt.Sprintf("s%d-%d", seed, index),
		toleratesAll: seed%2 == 1, startup: usualStartup, shutdown: 20 * time.Second, grace: 30 * time.Second, wanted: template{"web:0", "0"}, changes: 1,
		firstRun: time.Now().UTC().Add(-12 * time.Hour).Truncate(time.Minute), stamps: map[string]stamp{},
	}
	if seed%3 == 0 && s.strategy != recreate && !s.isBatch() { // as a router drains its connections
		w.shutdown, w.grace = 50*time.Minute, time.Hour
	}
	if seed%2 == 0 {
		w.namespaceLabels = losesWrites
	}
	add := func(name string, withPods bool, spoil func(*conditions.Report)) {
		w.operators = append(w.operators, &operator{
			name: name, spoil: spoil, judge: judge{withPods: withPods, changing: true}, broke: map[rule]string{},
			story: conditionstest.NewStory(t, conditions.Policy{Release: w.wanted.release(), Sources: []string{"web"}}),
		})
	}
	add("with pods", true, nil)
	add("without pods", false, nil)
	for r, spoil := range mistakes {
		if tally.get("caught: "+string(r)) == 0 {
			add(string(r), true, spoil)
		}
	}
	w.now = w.operators[0].story.Now()
	w.lastMove = w.now
	return w
}

func (c *counter) get(what string) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.counts[what]
}

func playScenario(w *world) {
	defer w.giveVerdict()
	w.install()
	long := 80*time.Minute + 4*w.shutdown + w.grace // for every delay to run out
	for range 3 {
		w.play(harmless)
		if w.random.IntN(3) == 0 {
			w.pass(w.moment())
		} else {
			w.pass(long)
		}
		if w.random.IntN(4) == 0 {
			continue
		}
		w.play(harmful)
		if w.random.IntN(3) == 0 {
			w.pass(w.moment())
			w.play(slices.Concat(harmless, harmful))
		}
		w.pass(long)
		w.repair()
		w.pass(long)
	}
	w.repair()
	w.pass(long)
	tally.add("scenarios")
}

func (w *world) install() {
	w.must(w.client.Create(w.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace, Labels: w.namespaceLabels}}))
	nodes := int32(3)
	if w.isDaemonSet() {
		nodes = w.replicas
	}
	for range nodes {
		w.addNode()
	}
	if w.isBatch() {
		w.startRun()
	} else {
		w.apply()
	}
	w.pass(2 * time.Hour)
}

// giveVerdict fails the scenario if a real operator broke a rule, and clears away what would slow later ones.
func (w *world) giveVerdict() {
	for _, o := range w.operators {
		if o.spoil == nil {
			for r, evidence := range o.broke {
				w.t.Errorf("%s: %s, %s", o.name, r, evidence)
			}
		} else if o.broke[rule(o.name)] != "" {
			tally.add("caught: " + o.name)
		}
	}
	if w.t.Failed() {
		w.t.Log("\n" + strings.Join(w.diary, "\n"))
	}
	w.must(w.client.Delete(w.t.Context(), w.object(), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	w.must(w.client.DeleteAllOf(w.t.Context(), &corev1.Node{}, client.MatchingLabels{"scenario": w.namespace}))
}
