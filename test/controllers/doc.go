// Package controllers tests package versioning against the real kube-controller-manager. Run it with make controllers.
//
// Each scenario makes one workload and plays events on it in a seeded random order. A scripted scheduler and
// kubelet run its pods, so they know the truth about each. Operators report on what the controllers write, and
// a judge that sees only the truth checks their statuses. Time is virtual: two hours cost no more than a second.
package controllers
