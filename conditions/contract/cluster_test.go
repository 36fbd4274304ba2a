package contract_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions/contract"
)

// watchedCluster plays a script and keeps what a watch would print.
type watchedCluster struct {
	operators []configv1.ClusterOperator
	versions  []configv1.ClusterVersion
}

// watchCluster starts with the operators a, b, machine-config and aro, which is outside the release,
// all at version 1 since a month before t0. Each step is "MINUTE OBJECT CHANGE...", where cv is the ClusterVersion.
func watchCluster(t *testing.T, script string) watchedCluster {
	var w watchedCluster
	installed := metav1.NewTime(t0.Add(-30 * 24 * time.Hour))
	cv := configv1.ClusterVersion{Status: configv1.ClusterVersionStatus{
		History:    []configv1.UpdateHistory{{State: configv1.CompletedUpdate, Version: "1", StartedTime: metav1.NewTime(installed.Add(-time.Hour)), CompletionTime: &installed}},
		Conditions: []configv1.ClusterOperatorStatusCondition{{Type: "Progressing", Status: "False", LastTransitionTime: installed}},
	}}
	live := map[string]*configv1.ClusterOperator{}
	for _, name := range []string{"a", "b", "machine-config", "aro"} {
		live[name] = &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: clean()}
		for i := range live[name].Status.Conditions {
			live[name].Status.Conditions[i].LastTransitionTime = installed
		}
		if name != "aro" {
			live[name].OwnerReferences = []metav1.OwnerReference{{Kind: "ClusterVersion"}}
		}
	}

	for revision, line := range strings.Split("0 a; 0 b; 0 machine-config; 0 aro; 0 cv;"+script, ";") {
		words := strings.Fields(line)
		minute, err := strconv.Atoi(words[0])
		require.NoError(t, err)
		now := metav1.NewTime(t0.Add(time.Duration(minute) * time.Minute))
		if words[1] == "cv" {
			changeWatchedVersion(&cv.Status, words[2:], now)
			cv.ResourceVersion = strconv.Itoa(revision + 1)
			w.versions = append(w.versions, *cv.DeepCopy())
			continue
		}
		co := live[words[1]]
		changeWatchedOperator(co, words[2:], now.Time)
		co.ResourceVersion = strconv.Itoa(revision + 1)
		w.operators = append(w.operators, *co.DeepCopy())
	}
	return w
}

func changeWatchedVersion(status *configv1.ClusterVersionStatus, changes []string, now metav1.Time) {
	progressing := &status.Conditions[0]
	for _, change := range changes {
		switch what, value, _ := strings.Cut(change, "="); what {
		case "start":
			status.History = slices.Insert(status.History, 0, configv1.UpdateHistory{State: configv1.PartialUpdate, Version: value, StartedTime: now})
			progressing.Status, progressing.LastTransitionTime, progressing.Message = "True", now, "Working towards "+value
		case "wait":
			progressing.Message = "Working towards it, waiting on " + strings.ReplaceAll(value, ",", ", ")
		case "done":
			status.History[0].State, status.History[0].CompletionTime = configv1.CompletedUpdate, &now
			progressing.Status, progressing.LastTransitionTime, progressing.Message = "False", now, ""
		}
	}
}

func changeWatchedOperator(co *configv1.ClusterOperator, changes []string, now time.Time) {
	for _, change := range changes {
		switch what, value, _ := strings.Cut(change, "="); what {
		case "v":
			co.Status.Versions[0].Version = value
		case "recreated":
			co.UID, co.Status = types.UID(now.String()), configv1.ClusterOperatorStatus{}
		default:
			s := contract.Snapshot{Time: now, Status: co.Status}
			turning(configv1.ClusterStatusConditionType(what))(configv1.ConditionStatus(value))(&s)
		}
	}
}

// recordedErrors lists the errors with their times, in minutes.
func recordedErrors(histories []contract.OperatorHistory) string {
	var found []string
	for _, h := range histories {
		for _, v := range h.Violations {
			until := ""
			if !v.Until.IsZero() {
				until = fmt.Sprint(v.Until.Sub(t0).Minutes())
			}
			if v.Severity == contract.SeverityError {
				found = append(found, fmt.Sprintf("%s %s %v-%s", h.Operator.Name, v.Rule, v.Since.Sub(t0).Minutes(), until))
			}
		}
	}
	return strings.Join(found, "; ")
}

func TestCheckRecording(t *testing.T) {
	const (
		start    = "1 cv start=2; "
		a        = "1 cv wait=a; 2 a Progressing=True; 25 a Progressing=False v=2; "
		b        = "25 cv wait=b; 26 b Progressing=True; 50 b Progressing=False v=2; "
		nodes    = "50 cv wait=machine-config; 51 machine-config Progressing=True; "
		finish   = "130 machine-config Progressing=False v=2; 131 cv done"
		upgraded = start + a + b + nodes + finish
	)
	noRevisions := func(w *watchedCluster) {
		for i := range w.operators {
			w.operators[i].ResourceVersion = ""
		}
	}
	ownRevisions := func(w *watchedCluster) {
		for i := range w.versions {
			w.versions[i].ResourceVersion = strconv.Itoa(1000 + i)
		}
	}
	lastVersionOnly := func(w *watchedCluster) { w.versions = w.versions[len(w.versions)-1:] }
	noVersion := func(w *watchedCluster) { w.versions = nil }
	tests := []struct {
		name, script string
		spoil        func(*watchedCluster)
		want         string
	}{
		{"waiting for its turn is no fault, and machine-config has 90 minutes", upgraded, nil, ""},
		{"the same without resourceVersions", upgraded, noRevisions, ""},
		{"the same with resourceVersions that do not compare", upgraded, ownRevisions, ""},
		{"the same with the last ClusterVersion alone", upgraded, lastVersionOnly, ""},
		{"the same with no ClusterVersion", upgraded, noVersion, ""},
		{"machine-config takes too long", start + a + b + nodes + "145 machine-config Progressing=False v=2; 146 cv done", nil, "machine-config progressing-too-long 51-145"},
		{"another takes too long", start + "1 cv wait=a; 2 a Progressing=True; 35 a Progressing=False v=2", nil, "a progressing-too-long 2-35"},
		{"its own times show that too", start + "2 a Progressing=True; 35 a Progressing=False v=2", lastVersionOnly, "a progressing-too-long 2-35"},
		{"Progressing before its turn does not count", start + "1 b Progressing=True; " + a + "25 cv wait=b; 50 b Progressing=False v=2", nil, ""},
		{"a ClusterVersion that lags does not count", start + "1 cv wait=a,b; 2 a Progressing=True; 5 a Progressing=False v=2; 6 b Progressing=True; 40 b Progressing=False v=2; 41 cv done", nil, "b progressing-too-long 6-40"},
		{"a slow change without Progressing", start + a + "25 cv wait=b; 30 b v=2; 30 cv done", nil, "b never-progressing 25-30"},
		{"a quick one, late in the upgrade", start + a + "25 cv wait=b; 26 b v=2; 26 cv done", nil, ""},
		{"a quick one whose wait cannot be dated", start + a + "25 cv wait=b; 26 b v=2; 26 cv done", noRevisions, ""},
		{"a version with no time is not taken for an early one", "0 b Degraded=True; 0 b Degraded=False; " + start + "5 b v=2; 6 cv done", noRevisions, "b degraded-outside-upgrade 0-0"},
		{"Progressing again before the nodes update", start + a + "30 a Progressing=True; 31 a Progressing=False; 50 b v=2; " + nodes + finish, nil, ""},
		{"Progressing again while they do", start + a + b + nodes + "60 a Progressing=True; 61 a Progressing=False; " + finish, nil, "a progressing-in-node-update 60-61"},
		{"nodes that update outside an upgrade", upgraded + "; 140 machine-config Progressing=True; 141 a Progressing=True", nil, ""},
		{"an outage while the nodes update", start + a + b + nodes + "60 a Available=False; 61 a Available=True; " + finish, nil, "a unavailable-in-upgrade 60-61"},
		{"the same with no ClusterVersion to say so", start + a + b + nodes + "60 a Available=False; 61 a Available=True; " + finish, noVersion, "a unavailable-in-upgrade 60-61"},
		{"an inferred upgrade that has not ended", start + a + "26 b Progressing=True; 27 a Degraded=True", noVersion, "a degraded-in-upgrade 27-"},
		{"a fault that lasts into the upgrade", "0 a Degraded=True; " + start + "3 a Degraded=False", nil, "a degraded-in-upgrade 1-3; a degraded-outside-upgrade 0-1"},
		{"an operator outside the release is not behind it", upgraded + "; 140 aro Degraded=True", nil, "aro degraded-outside-upgrade 140-"},
		{"a rollback is no flip", start + a + "30 cv start=1; 31 a Progressing=True; 32 a Progressing=False v=1; 33 cv done", nil, ""},
		{"a flip is dated by what came before it", start + a + "26 b Progressing=True; 27 a v=1; 28 a v=2", nil, "a version-flip 26-26"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := watchCluster(t, tt.script)
			if tt.spoil != nil {
				tt.spoil(&w)
			}
			assert.Empty(t, cmp.Diff(tt.want, recordedErrors(contract.CheckRecording(w.operators, w.versions, time.Time{}))))
		})
	}
}

func TestARecordingEndsWhenTheCallerSays(t *testing.T) {
	w := watchCluster(t, "1 cv start=2 wait=a; 2 a Progressing=True")
	assert.Empty(t, recordedErrors(contract.CheckRecording(w.operators, w.versions, time.Time{})))
	assert.Equal(t, "a progressing-too-long 1-", recordedErrors(contract.CheckRecording(w.operators, w.versions, t0.Add(time.Hour))))
}

func TestARecreatedOperatorMayStartEmpty(t *testing.T) {
	w := watchCluster(t, "1 a recreated")
	assert.Contains(t, recordedErrors(contract.CheckRecording(w.operators, w.versions, time.Time{})), "missing-condition")

	restored := *w.operators[len(w.operators)-1].DeepCopy()
	restored.ResourceVersion, restored.Status = "100", w.operators[0].Status
	assert.Empty(t, recordedErrors(contract.CheckRecording(append(w.operators, restored), w.versions, time.Time{})))
}

func TestAnEmptyRecording(t *testing.T) {
	assert.Empty(t, contract.CheckRecording(nil, nil, time.Time{}))
	blank := contract.CheckRecording(make([]configv1.ClusterOperator, 2), make([]configv1.ClusterVersion, 2), time.Time{})
	require.Len(t, blank, 1)
	assert.Contains(t, ids(blank[0].Violations), "missing-condition")
}

func TestAPatchUpgradeNeedsNoProgressing(t *testing.T) {
	tests := []struct {
		name, from, to string
		wantError      bool
	}{
		{"a patch", "4.21.0", "4.21.3", false},
		{"a patch that is rolled back", "4.21.3", "4.21.0", false},
		{"from one nightly build to the next", "4.21.0-0.nightly-2026-01-01-000000", "4.21.0-0.nightly-2026-01-02-000000", false},
		{"a minor upgrade", "4.21.3", "4.22.3", true},
		{"a minor version that starts with the same digit", "4.1.0", "4.10.0", true},
		{"a major upgrade", "4.0.0", "5.0.0", true},
		{"versions that are no numbers", "old", "new", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := watchCluster(t, fmt.Sprintf("1 cv start=%[1]s; 2 a v=%[1]s; 3 cv done; 10 cv start=%[2]s wait=a; 15 a v=%[2]s; 15 cv done", tt.from, tt.to))
			recorded := recordedErrors(contract.CheckRecording(w.operators, w.versions, time.Time{}))
			assert.Equal(t, tt.wantError, strings.Contains(recorded, "never-progressing"), "in a recording: %s", recorded)

			history := editedHistory(5*time.Minute,
				func(s *contract.Snapshot) { s.Status.Versions[0].Version, s.Release = tt.from, tt.to },
				func(s *contract.Snapshot) { s.Status.Versions[0].Version = tt.to })
			found := ids(contract.CheckHistory(history, 0))
			assert.Equal(t, tt.wantError, strings.Contains(found, "never-progressing"), "in a history: %s", found)
		})
	}
}
