package contract_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions/contract"
)

func entries(spec string) (list []configv1.OperandVersion) {
	for field := range strings.FieldsSeq(spec) {
		name, value, _ := strings.Cut(field, "=")
		list = append(list, configv1.OperandVersion{Name: name, Version: value})
	}
	return list
}

func TestJudge(t *testing.T) {
	type verdict = contract.Verdict
	const good = "Available=True Degraded=False"
	ready := verdict{Outcome: contract.OutcomeReady}
	blocks := func(outcome contract.Outcome, minutes int, message string) verdict {
		return verdict{Outcome: outcome, Blocks: true, TimeLimit: time.Duration(minutes) * time.Minute, Message: message}
	}
	tests := []struct {
		name, conditions, have, expected string
		mode                             contract.Mode
		want                             verdict
	}{
		{"no expected version", good, "operator=2", "", contract.ModeInstall, blocks(contract.OutcomeNoVersions, 0, "its manifest lists no versions")},
		{"Available absent", "Degraded=False", "operator=2", "operator=2", contract.ModeUpdate, blocks(contract.OutcomeNotAvailable, 0, "Available is not reported")},
		{"Available Unknown comes first", "Available=Unknown Degraded=True", "", "operator=2", contract.ModeInstall, blocks(contract.OutcomeNotAvailable, 0, "Available is Unknown")},
		{"Degraded absent", "Available=True Failing=False", "", "operator=2", contract.ModeReconcile, blocks(contract.OutcomeDegraded, 0, "Degraded is not reported")},
		{"Degraded at the old version", "Available=True Degraded=True", "operator=1", "operator=2", contract.ModeUpdate, blocks(contract.OutcomeDegraded, 40, "Degraded is True")},
		{"Degraded in an install", "Available=True Degraded=Unknown", "", "operator=2", contract.ModeInstall, verdict{Outcome: contract.OutcomeDegraded, Message: "Degraded is Unknown"}},
		{"an operand is behind", good, "operator=2 oauth=1", "operator=2 oauth=2", contract.ModeUpdate, blocks(contract.OutcomeUpdating, 30, "upgrading oauth from 1 to 2")},
		{"machine-config", good, "", "operator=2", contract.ModeUpdate, blocks(contract.OutcomeUpdating, 90, "waiting for operator to report 2")},
		{"the first duplicate version counts", good, "operator=1 operator=2", "operator=2", contract.ModeReconcile, blocks(contract.OutcomeUpdating, 0, "upgrading operator from 1 to 2")},
		{"an install ignores versions", good, "", "operator=2", contract.ModeInstall, ready},
		{"any good duplicate condition passes", "Available=False " + good, "operator=2", "operator=2", contract.ModeUpdate, ready},
		{"the rest plays no part", good + " Progressing=True Upgradeable=False", "extra=1 operator=2", "operator=2", contract.ModeUpdate, ready},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			co := &configv1.ClusterOperator{Status: configv1.ClusterOperatorStatus{Versions: entries(tt.have)}}
			co.Name = tt.name
			for _, c := range entries(tt.conditions) {
				co.Status.Conditions = append(co.Status.Conditions, configv1.ClusterOperatorStatusCondition{
					Type: configv1.ClusterStatusConditionType(c.Name), Status: configv1.ConditionStatus(c.Version),
				})
			}
			assert.Empty(t, cmp.Diff(tt.want, contract.Judge(co, entries(tt.expected), tt.mode)))
		})
	}
	assert.Equal(t, contract.OutcomeNotFound, contract.Judge(nil, entries("operator=2"), contract.ModeUpdate).Outcome)
}
