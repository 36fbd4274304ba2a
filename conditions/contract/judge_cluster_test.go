package contract_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/contract"
)

func judgedMinute(n int) metav1.Time {
	return metav1.NewTime(time.Date(2030, time.January, 1, 0, n, 0, 0, time.UTC))
}

// judgedOperators reads "NAME=VERSION [TYPE=STATUS@MINUTE]...; ...". Other conditions are healthy and old.
// An operator named aro has no release annotation.
func judgedOperators(spec string) (operators []configv1.ClusterOperator) {
	for one := range strings.SplitSeq(spec, ";") {
		fields := entries(one)
		co := configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: fields[0].Name}}
		if co.Name != "aro" {
			co.Annotations = map[string]string{"include.release.openshift.io/self-managed-high-availability": "true"}
		}
		co.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: fields[0].Version}}
		for _, c := range append(fields[1:], entries("Available=True@-999 Progressing=False@-999 Degraded=False@-999")...) {
			if strings.Contains(fmt.Sprint(co.Status.Conditions), c.Name) {
				continue
			}
			status, at, _ := strings.Cut(c.Version, "@")
			minute, _ := strconv.Atoi(at)
			co.Status.Conditions = append(co.Status.Conditions, configv1.ClusterOperatorStatusCondition{
				Type: configv1.ClusterStatusConditionType(c.Name), Status: configv1.ConditionStatus(status), LastTransitionTime: judgedMinute(minute),
			})
		}
		operators = append(operators, co)
	}
	return operators
}

// judgedVersion reads a history, newest first, of which the newest began at minute 0.
func judgedVersion(history, waitingOn string, more ...configv1.ClusterOperatorStatusCondition) *configv1.ClusterVersion {
	cv := &configv1.ClusterVersion{Status: configv1.ClusterVersionStatus{Conditions: more}}
	for i, entry := range entries(history) {
		cv.Status.History = append(cv.Status.History, configv1.UpdateHistory{Version: entry.Name, State: configv1.UpdateState(entry.Version), StartedTime: judgedMinute(-2000 * i)})
	}
	cv.Status.Desired.Version = cv.Status.History[0].Version
	if waitingOn != "" {
		cv.Status.Conditions = append(cv.Status.Conditions, configv1.ClusterOperatorStatusCondition{Type: "Progressing", Status: "True", Message: "Working towards it, waiting on " + waitingOn})
	}
	return cv
}

func TestJudgeCluster(t *testing.T) {
	upgrade := func(waitingOn string, more ...configv1.ClusterOperatorStatusCondition) *configv1.ClusterVersion {
		return judgedVersion("2=Partial 1=Completed", waitingOn, more...)
	}
	steady := judgedVersion("1=Completed", "")
	failing := configv1.ClusterOperatorStatusCondition{Type: "Failing", Status: "True"}
	tests := []struct {
		name               string
		cv                 *configv1.ClusterVersion
		operators, release string
		want               string // at minute 45: mode, from>to, and each standing with the minute of its deadline
	}{
		{"one works and the rest wait", upgrade("a"), "a=1 Progressing=True@20; b=1; c=2", "", "update 1>2 Updating@50 Waiting Settled"},
		{"one is out of time", upgrade("a over 30 minutes which is longer than expected"), "a=1 Progressing=True@10", "", "update 1>2 Blocking@40"},
		{"the ClusterVersion's word outweighs the estimate", upgrade("a", configv1.ClusterOperatorStatusCondition{Type: "Failing", Status: "False"}), "a=1 Progressing=True@10", "", "update 1>2 Updating@40"},
		{"a message that lags behind an operator", upgrade("a"), "a=2 Progressing=False@44", "", "update 1>2 Settled"},
		{"machine-config has longer", upgrade(""), "machine-config=1 Progressing=True@10", "", "update 1>2 Updating@100"},
		{"a silent one had its turn from when the last one finished", upgrade("x, b"), "a=2 Progressing=False@30; b=1", "", "update 1>2 Settled Updating@60"},
		{"Progressing from before the upgrade is no turn", upgrade("b"), "a=1 Progressing=True@-100", "", "update 1>2 Waiting"},
		{"unless nothing says otherwise", upgrade(""), "a=1 Progressing=True@-100", "", "update 1>2 Blocking@30"},
		{"no clock runs for one that is not awaited", upgrade("b"), "a=1 Progressing=True@1", "", "update 1>2 Updating"},
		{"one at the release can still be awaited", upgrade("machine-config"), "machine-config=2 Progressing=True@5", "", "update 1>2 Updating@95"},
		{"Degraded has 40 minutes from its turn, and an outage none", upgrade(""), "a=1 Progressing=True@10 Degraded=True@30; b=1 Available=False@40", "", "update 1>2 Blocking@50 Blocking"},
		{"Degraded from before counts from the upgrade's start", upgrade(""), "a=1 Degraded=True@-100", "", "update 1>2 Blocking@40"},
		{"a failing cluster has no time left", upgrade("", failing), "a=1 Degraded=True@40", "", "update 1>2 Blocking"},
		{"an install ignores versions, but not Degraded", judgedVersion("1=Partial", ""), "a=; b=1 Degraded=True@1; c=0.0.1-snapshot", "", "install >1 Settled Blocking Settled"},
		{"a history that was cut short is no install", judgedVersion("2=Partial", ""), "a=1", "", "update 1>2 Waiting"},
		{"with no upgrade there is no grace", steady, "a=0; b=1 Degraded=True@44; c=1", "", "reconcile >1 Blocking Blocking Settled"},
		{"a release that the cluster has not begun", steady, "a=1; b=1 Progressing=True@1", "2", "reconcile >2 Waiting Updating"},
		{"an operator outside the release", upgrade(""), "a=2; aro=7 Degraded=True@1", "", "update 1>2 Settled Outside"},
		{"alone it cannot be told", upgrade(""), "aro=7", "", "update 1>2 Waiting"},
		{"no ClusterVersion", nil, "a=1; b=1 Progressing=True@20; c=2 Degraded=True@1", "2", " >2 Waiting Updating@50 Blocking"},
		{"no release either", nil, "a=1; b=2", "", " > Settled Settled"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cluster := contract.JudgeCluster(tt.cv, judgedOperators(tt.operators), tt.release, judgedMinute(45).Time)
			got := fmt.Sprintf("%s %s>%s", cluster.Mode, cluster.From, cluster.Release)
			for _, v := range cluster.Operators {
				got += " " + string(v.Standing)
				if !v.Deadline.IsZero() {
					got += fmt.Sprint("@", v.Deadline.Sub(judgedMinute(0).Time).Minutes())
				}
			}
			assert.Equal(t, tt.want, got)
		})
	}
}

func TestJudgeClusterReadsTheClusterVersionsConditions(t *testing.T) {
	tests := []struct {
		name, conditions, problems string
		failing                    bool
	}{
		{"a healthy cluster", "Failing=False Upgradeable=True ReleaseAccepted=True RetrievedUpdates=False", "", false},
		{"everything is wrong", "Upgradeable=False ReleaseAccepted=False Failing=True", "Failing ReleaseAccepted Upgradeable", true},
		{"a slow operator is shown but is no failure", "Failing=Unknown", "Failing", false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cv := judgedVersion("1=Completed", "")
			for _, c := range entries(tt.conditions) {
				cv.Status.Conditions = append(cv.Status.Conditions, configv1.ClusterOperatorStatusCondition{
					Type: configv1.ClusterStatusConditionType(c.Name), Status: configv1.ConditionStatus(c.Version),
				})
			}
			cluster := contract.JudgeCluster(cv, nil, "", judgedMinute(0).Time)
			var problems []string
			for _, c := range cluster.Problems {
				problems = append(problems, string(c.Type))
			}
			assert.Equal(t, tt.problems, strings.Join(problems, " "))
			assert.Equal(t, tt.failing, cluster.Failing)
		})
	}
}
