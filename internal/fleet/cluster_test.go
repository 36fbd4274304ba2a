package fleet

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	oldRelease, newRelease = "1", "2"
	masters, webReplicas   = 3, 2
)

// fault is something that stays wrong with a cluster until it is mended: 35 to 60 minutes in, or
// for webCrashes, 5 to 15 minutes after it began.
type fault int

const (
	noFault       fault = iota
	importFails         // the registry lacks the stream's image
	pullFails           // the Deployment's new pods cannot pull
	catalogHangs        // the new catalog never gets ready, and nothing says why
	webCrashes          // every pod of the Deployment stops serving, some time after its upgrade
	agentHangs          // the DaemonSet's pods may take a week to stop, and its first new one never gets ready
	webMostlyDown       // after its upgrade, the Deployment has no pod for 55 seconds of every 90
)

// habit is something that a healthy cluster does beside its upgrade.
type habit int

const (
	noHabit     habit = iota
	deadNode          // it has a dead node, with an old pod of the DaemonSet
	joiningNode       // a node is always joining it
	autoscaling       // after the upgrade, the Deployment gets a pod every 8 minutes; another was in a crash loop last week
	rollouts          // after the upgrade, good rollouts of the Deployment follow each other
)

type importState int

const (
	imported importState = iota
	importing
	importFailed
)

// truth is what really runs in a cluster. The reporters see it only through the objects made from it.
type truth struct {
	applied, observed bool // the new release's objects are stored, and their controllers have seen them

	webOld, webNew, webDown          int32 // webDown of those pods are not available
	webRolling, webStuck, webCrashed bool

	webAdded, webChanges              int32 // by the autoscaler, and by later rollouts
	webAdding, webUnseen, webFlapping bool

	nodes, agentsNew, agentsDown int32 // none of these counts a dead or joining node
	agentStopping                bool

	catalogOld, catalogNew, catalogReady bool // catalogReady is about the new pod

	stream   importState
	failedAt time.Time
}

// upgraded is whether the cluster would be right to say that it is done.
func (t truth) upgraded() bool {
	return t.observed && !t.webRolling && t.agentsNew == t.nodes && t.agentsDown == 0 && !t.catalogOld && t.catalogReady && t.stream == imported
}

type event struct {
	at time.Time
	do func()
}

// cluster is one cluster's truth and the events that will change it.
type cluster struct {
	truth
	now    time.Time
	random *rand.Rand
	events []event

	fault      fault
	mendedAt   time.Time
	configOnly bool // the Deployment's image stays, and only its configuration changes
	habit      habit
	// restartOperator is how a drain reaches the operator.
	restartOperator func()
}

func newCluster(random *rand.Rand) *cluster {
	c := &cluster{now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC), random: random, configOnly: random.IntN(3) == 0}
	c.truth = truth{webOld: webReplicas, nodes: masters + 2 + random.Int32N(5), catalogOld: true}
	c.mendedAt = c.now.Add(c.seconds(35*60, 60*60))
	switch n := random.IntN(100); {
	case n < 5:
		c.fault = importFails
	case n < 7:
		c.fault = pullFails
	case n < 9:
		c.fault = catalogHangs
	case n < 12:
		c.fault = webCrashes
	case n < 14:
		c.fault = agentHangs
	case n < 15:
		c.fault = webMostlyDown
	case n < 23:
		c.habit = deadNode
	case n < 28:
		c.habit, c.nodes = joiningNode, 10
	case n < 33:
		c.habit = autoscaling
	case n < 35:
		c.habit = rollouts
	}

	c.after(c.seconds(5, 60), func() {
		c.applied, c.stream = true, importing
		c.after(c.seconds(10, 180), c.attemptImport)
		c.after(c.seconds(1, 10), func() {
			c.observed, c.webRolling = true, true
			c.rollWeb()
			c.rollAgent()
		})
		c.after(c.seconds(5, 120), c.rollCatalog)
	})
	return c
}

func (c *cluster) seconds(least, most int) time.Duration {
	return time.Duration(least+c.random.IntN(most-least+1)) * time.Second
}

func (c *cluster) after(d time.Duration, do func()) {
	at := c.now.Add(d)
	position := slices.IndexFunc(c.events, func(e event) bool { return e.at.After(at) })
	if position < 0 {
		position = len(c.events)
	}
	c.events = slices.Insert(c.events, position, event{at, do})
}

// takes is how long something takes that the fault, if the cluster has it, holds up.
func (c *cluster) takes(usual time.Duration, unless fault) time.Duration {
	if c.fault == unless {
		return usual + max(c.mendedAt.Sub(c.now), 0)
	}
	return usual
}

func (c *cluster) attemptImport() {
	switch {
	case c.fault != importFails || c.now.After(c.mendedAt):
		c.stream = imported
	case c.stream != importFailed: // failing the same way again writes nothing
		c.stream, c.failedAt = importFailed, c.now
	}
}

// rollWeb surges one pod at a time, each with a pull of up to four minutes.
func (c *cluster) rollWeb() {
	c.webNew, c.webDown, c.webStuck = c.webNew+1, 1, c.fault == pullFails && c.now.Before(c.mendedAt)
	c.after(c.takes(c.seconds(20, 240), pullFails), func() {
		c.webOld, c.webDown, c.webStuck = c.webOld-1, 0, false
		if c.webRolling = c.webOld > 0; c.webRolling {
			c.rollWeb()
		}
	})
}

func (c *cluster) rollAgent() {
	c.agentsDown, c.agentStopping = 1, true
	c.after(10*time.Second, func() {
		c.agentsNew, c.agentStopping = c.agentsNew+1, false
		c.after(c.takes(c.seconds(10, 80), agentHangs), func() {
			if c.agentsDown = 0; c.agentsNew < c.nodes {
				c.rollAgent()
			}
		})
	})
}

// rollCatalog starts the new pod, a tenth of the time a slow one. Mostly the old pod serves meanwhile.
func (c *cluster) rollCatalog() {
	start := c.seconds(20, 120)
	if c.random.IntN(10) == 0 {
		start = c.seconds(5*60, 12*60)
	}
	c.catalogNew, c.catalogOld = true, c.random.IntN(4) > 0
	c.after(c.takes(start, catalogHangs), func() { c.catalogReady, c.catalogOld = true, false })
}

// afterUpgrade is the rest of the cluster's life.
func (c *cluster) afterUpgrade() {
	switch {
	case c.fault == webMostlyDown:
		c.webFlapping = true
		c.flapWeb(140)
	case c.habit == rollouts:
		c.changeWeb(40)
	case c.habit == autoscaling:
		c.addWebPod(8)
		c.rebootNodes()
	default:
		c.rebootNodes()
	}
}

func (c *cluster) flapWeb(times int) {
	c.webCrashed, c.webFlapping = times > 0, times > 0
	if times > 0 {
		c.after(55*time.Second, func() { c.webCrashed = false })
		c.after(90*time.Second, func() { c.flapWeb(times - 1) })
	}
}

// changeWeb lets the operator see each change a second before the Deployment's controller does.
func (c *cluster) changeWeb(times int) {
	c.webChanges, c.webUnseen = c.webChanges+1, true
	c.after(time.Second, func() { c.webUnseen, c.webRolling, c.webOld, c.webNew, c.webDown = false, true, webReplicas, 1, 1 })
	c.after(160*time.Second, func() { c.webRolling, c.webOld, c.webNew, c.webDown = false, 0, webReplicas, 0 })
	if times > 1 {
		c.after(180*time.Second, func() { c.changeWeb(times - 1) })
	}
}

func (c *cluster) addWebPod(times int) {
	c.webAdded, c.webAdding = c.webAdded+1, true
	c.after(20*time.Second, func() { c.webAdding = false })
	if times > 1 {
		c.after(8*time.Minute, func() { c.addWebPod(times - 1) })
	}
}

// rebootNodes drains and reboots the masters and the workers, the two pools at once.
func (c *cluster) rebootNodes() {
	if c.fault == webCrashes {
		c.after(c.seconds(0, 20*60), func() {
			c.webCrashed = true
			c.after(c.seconds(5*60, 15*60), func() { c.webCrashed = false })
		})
	}
	c.reboot(masters, func(node int32) (back func()) {
		if node == 1 {
			c.restartOperator()
		}
		if node > webReplicas {
			return func() {}
		}
		c.webDown++ // anti-affinity keeps the pod pending until its node is back
		return func() { c.webDown-- }
	})
	c.reboot(c.nodes-masters, func(node int32) (back func()) {
		if node == 1 { // the catalog's one pod moves to another node
			c.catalogReady = false
			c.after(c.seconds(15, 4*60), func() { c.catalogReady = true })
		}
		return func() {}
	})
}

func (c *cluster) reboot(left int32, drain func(node int32) (back func())) {
	back := drain(left)
	c.after(c.seconds(30, 180), func() {
		c.agentsDown++
		c.after(c.seconds(3*60, 7*60), func() {
			c.agentsDown--
			if back(); left > 1 {
				c.reboot(left-1, drain)
			}
		})
	})
}
