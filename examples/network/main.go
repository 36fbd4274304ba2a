// Command network shows the status rules of an operator like OpenShift's network operator.
//
// It runs 15 workloads, and the network works without 8 of them. An upgrade replaces the agent on
// each of 120 nodes, which takes four hours, before it touches the control plane.
//
// The rules are in rules.go. This file plays a cluster, so the command needs none:
//
//	go run ./examples/network
package main

import (
	"errors"
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

const (
	nodes       = 120
	timePerNode = 2 * time.Minute
)

var (
	first  = release{version: "4.20.0", image: "registry.example.com/network:4.20"}
	second = release{version: "4.21.0", image: "registry.example.com/network:4.21"}
)

// change is something that has happened to a healthy cluster.
type change func(*cluster)

// running returns a cluster on which that release is installed.
func running(r release, changes ...change) cluster {
	c := cluster{daemonSets: map[string]*appsv1.DaemonSet{}, deployments: map[string]*appsv1.Deployment{}}
	for name := range daemonSets {
		c.daemonSets[name] = daemonSet(name, r.image)
	}
	for name := range deployments {
		c.deployments[name] = conditionstest.Healthy(conditionstest.Workload[appsv1.Deployment](name, r.image))
	}
	for _, change := range changes {
		change(&c)
	}
	return c
}

// daemonSet returns one that has rolled out to every node.
func daemonSet(name, image string) *appsv1.DaemonSet {
	d := conditionstest.Workload[appsv1.DaemonSet](name, image)
	d.Status = appsv1.DaemonSetStatus{ObservedGeneration: 1, DesiredNumberScheduled: nodes, CurrentNumberScheduled: nodes, UpdatedNumberScheduled: nodes, NumberAvailable: nodes}
	return d
}

// upgrading returns a cluster in which so many nodes, and the control plane, still run the first release.
func upgrading(oldNodes int32, changes ...change) cluster {
	behind := func(c *cluster) {
		c.daemonSets[nodeAgent].Status.UpdatedNumberScheduled -= oldNodes
		c.deployments[controlPlane] = running(first).deployments[controlPlane]
	}
	return running(second, append([]change{behind}, changes...)...)
}

// agentsRollOut returns the clusters in which the number of old nodes falls from one figure to the other.
func agentsRollOut(from, to int32) []cluster {
	var clusters []cluster
	for old := from; old >= to; old-- {
		clusters = append(clusters, upgrading(old))
	}
	return clusters
}

func noPods(name string) change {
	return func(c *cluster) {
		if d := c.deployments[name]; d != nil {
			d.Status.AvailableReplicas = 0
		} else {
			c.daemonSets[name].Status.NumberAvailable = 0
		}
	}
}

func newMTU(c *cluster) { c.pendingMTU = 8900 }

func cannotApplyMetrics(c *cluster) {
	c.applyErrs = map[string]error{"metrics": errors.New("a webhook refuses the DaemonSet")}
}

func main() {
	steps := []struct {
		name     string
		release  release
		clusters []cluster // one after another
	}{
		{"The install is over", first, []cluster{running(first)}},
		{"The metrics lose every pod", first, []cluster{running(first, noPods("metrics"))}},
		{"Two hours into an upgrade, the control plane waits its turn", second, agentsRollOut(nodes, 60)},
		{"It loses its pods meanwhile", second, []cluster{upgrading(60, noPods(controlPlane))}},
		{"Two hours later the last node is done", second, agentsRollOut(59, 0)},
		{"So is the control plane", second, []cluster{running(second)}},
		{"The admin asks for another MTU", second, []cluster{running(second, newMTU)}},
		{"The metrics cannot be applied, which does count", second, []cluster{running(second, cannotApplyMetrics)}},
	}
	var status configv1.ClusterOperatorStatus
	now := time.Now()
	for _, step := range steps {
		// A real operator hands its reports to a reporter instead.
		for _, c := range step.clusters {
			for _, at := range []time.Time{now, now.Add(timePerNode)} {
				result, err := step.release.policy().Evaluate(status, at, step.release.reports(c)...)
				if err != nil {
					log.Fatal(err)
				}
				status, now = result.Status, at
			}
		}
		show(step.name, status)
	}
}

// show prints the gist of the status, and why it is Degraded or Progressing.
func show(step string, status configv1.ClusterOperatorStatus) {
	fmt.Printf("%s\n  %+v\n", step, conditionstest.StateOf(status))
	for _, c := range status.Conditions[1:3] {
		if c.Status == configv1.ConditionTrue {
			fmt.Printf("  %s: %s\n", c.Type, c.Message)
		}
	}
}
