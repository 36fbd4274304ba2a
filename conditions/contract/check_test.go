package contract_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/contract"
)

type status = configv1.ClusterOperatorStatus

var t0 = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

func cond(typ configv1.ClusterStatusConditionType, value configv1.ConditionStatus, since time.Time) configv1.ClusterOperatorStatusCondition {
	return configv1.ClusterOperatorStatusCondition{Type: typ, Status: value, Reason: "Seen", Message: "As seen", LastTransitionTime: metav1.NewTime(since)}
}

// clean is a healthy status at version 1 that breaks no rule.
func clean() status {
	since := t0.Add(-time.Hour)
	return status{
		Conditions:     []configv1.ClusterOperatorStatusCondition{cond("Available", "True", since), cond("Progressing", "False", since), cond("Degraded", "False", since)},
		Versions:       []configv1.OperandVersion{{Name: "operator", Version: "1"}},
		RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: "n"}, {Group: "apps", Resource: "deployments"}},
	}
}

// ids spells the rules out, since users store and filter on them.
func ids(violations []contract.Violation) string {
	var list []string
	for _, v := range violations {
		list = append(list, string(v.Severity)+":"+string(v.Rule))
	}
	return strings.Join(list, " ")
}

func TestCheck(t *testing.T) {
	operand := func(version string) func(*status) {
		return func(s *status) {
			s.Versions = append(s.Versions, configv1.OperandVersion{Name: "web", Version: version})
		}
	}
	tests := []struct {
		name string
		edit func(*status)
		want string
	}{
		{"Upgradeable is optional", func(*status) {}, ""},
		{"Failing is no Degraded", func(s *status) { s.Conditions[2].Type = "Failing" }, "error:missing-condition"},
		{"a type is there twice", func(s *status) { s.Conditions = append(s.Conditions, s.Conditions[0]) }, "error:duplicate-condition"},
		{"a status is junk", func(s *status) { s.Conditions[1].Status = "Banana" }, "error:illegal-status"},
		{"a time is zero", func(s *status) { s.Conditions = append(s.Conditions, cond("Other", "True", time.Time{})) }, "error:zero-time"},
		{"Available has no version", func(s *status) { s.Versions = nil }, "error:missing-version"},
		{"an install needs none yet", func(s *status) { s.Versions, s.Conditions[0].Status = nil, "False" }, ""},
		{"an install may be Available early", func(s *status) { s.Versions, s.Conditions[1].Status = nil, "True" }, ""},
		{"the operator has the placeholder", func(s *status) { s.Versions[0].Version = "0.0.1-snapshot_openshift" }, "error:placeholder-version"},
		{"an operand has the placeholder", operand("0.0.1-snapshot"), "warning:version-entry"},
		{"an operand's version is empty", operand(""), "warning:version-entry"},
		{"a version is there twice", func(s *status) { s.Versions = append(s.Versions, s.Versions...) }, "warning:version-entry"},
		{"Available is Unknown", func(s *status) { s.Conditions[0].Status = "Unknown" }, "error:unknown-status"},
		{"Degraded is Unknown", func(s *status) { s.Conditions[2].Status = "Unknown" }, "error:unknown-status"},
		{"Progressing is Unknown", func(s *status) { s.Conditions[1].Status = "Unknown" }, "warning:unknown-status"},
		{"reasons are joined", func(s *status) { s.Conditions[0].Reason = "A_B::C" }, "warning:reason"},
		{"a fault is AsExpected", func(s *status) { s.Conditions[2].Status, s.Conditions[2].Reason = "True", "AsExpected" }, "warning:reason"},
		{"Progressing runs to several lines", func(s *status) { s.Conditions[1].Message = "a\nb" }, "warning:message"},
		{"a Kind stands for a resource", func(s *status) { s.RelatedObjects[1].Resource = "Deployment" }, "warning:related-objects"},
		{"errors come first", func(s *status) { s.Conditions[0].Message, s.Versions = "", nil }, "error:missing-version warning:message"},
		{"an empty status is not healthy", func(s *status) { *s = status{} },
			"error:missing-condition error:missing-condition error:missing-condition warning:related-objects"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := clean()
			tt.edit(&s)
			assert.Empty(t, cmp.Diff(tt.want, ids(contract.Check(s))))
		})
	}
}

func TestAViolationNamesItsCondition(t *testing.T) {
	s := clean()
	s.Conditions[2].Status, s.RelatedObjects = "Unknown", nil
	encoded, err := json.Marshal(contract.Check(s))
	require.NoError(t, err)
	assert.JSONEq(t, `[
		{"rule": "unknown-status", "severity": "error", "condition": "Degraded",
		 "message": "Degraded is Unknown, which the cluster-version operator takes as a fault"},
		{"rule": "related-objects", "severity": "warning",
		 "message": "relatedObjects should list a namespace and at least one other object"}]`, string(encoded))
}
