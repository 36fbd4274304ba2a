package operatorstatus

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/steadystate/steadystate/conditions"
)

// suffixRule is the end of a condition's type, with what it means.
type suffixRule struct {
	typ                configv1.ClusterStatusConditionType
	healthy, unhealthy operatorv1.ConditionStatus
	effect             conditions.Effect
}

// splitType cuts a type such as FooDegraded in two, if it ends in one of the four conditions.
func splitType(typ string) (prefix string, end suffixRule, known bool) {
	const yes, no = operatorv1.ConditionTrue, operatorv1.ConditionFalse
	switch {
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeDegraded):
		end = suffixRule{configv1.OperatorDegraded, no, yes, conditions.Degraded}
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeAvailable):
		end = suffixRule{configv1.OperatorAvailable, yes, no, conditions.Unavailable}
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeProgressing):
		end = suffixRule{configv1.OperatorProgressing, no, yes, conditions.Progressing}
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeUpgradeable):
		end = suffixRule{configv1.OperatorUpgradeable, yes, no, conditions.NotUpgradeable}
	default:
		return "", suffixRule{}, false
	}
	return typ[:len(typ)-len(end.typ)], end, true
}

// parts returns a part for each condition that has something to say. Most have not.
// A part is blind as a whole, so one for each prefix would let an Unknown keep its neighbours' faults.
func (s Source) parts(list []operatorv1.OperatorCondition, rollout progress, removed bool) []conditions.Report {
	var parts []conditions.Report
	position := map[string]int{}
	for i := range list {
		c := &list[i]
		prefix, end, known := splitType(c.Type)
		if !known || end.silent(c) && s.Adjust == nil {
			continue
		}
		part := s.newPart(c, end, rollout, removed)
		if end.silent(c) && part.Delays.Recovery == 0 { // a part that is not listed recovers at its source's pace
			continue
		}
		if _, listed := position[c.Type]; !listed {
			position[c.Type] = len(parts)
			parts = append(parts, part)
		}
		if !end.silent(c) {
			parts[position[c.Type]] = s.withCondition(parts[position[c.Type]], c, prefix, end)
		}
	}
	return parts
}

// encryptionMigration is written by library-go's pkg/operator/encryption/controllers/migration_controller.go.
const encryptionMigration = "EncryptionMigrationControllerProgressing"

// newPart returns a condition's part without findings. A FooProgressing does not say how far it has
// come, so it advances whenever a workload does.
func (s Source) newPart(c *operatorv1.OperatorCondition, end suffixRule, rollout progress, removed bool) conditions.Report {
	part := conditions.Report{Source: c.Type, Role: end.role()}
	if end.effect == conditions.Progressing {
		part = withProgress(part, rollout)
	}
	switch {
	case removed && end.effect == conditions.Unavailable:
		part.Role = conditions.Informational
	case removed, c.Type == encryptionMigration:
		part.Role = conditions.Optional
	}
	if s.Adjust == nil {
		return part
	}
	adjusted := part
	s.Adjust(*c, &adjusted)
	return adjusted
}

// role keeps an Unknown with any other ending from counting against Available.
func (e suffixRule) role() conditions.Role {
	if e.typ == configv1.OperatorAvailable {
		return conditions.Essential
	}
	return conditions.Supporting
}

// silent reports whether a condition with this ending adds nothing to the status.
func (e suffixRule) silent(c *operatorv1.OperatorCondition) bool {
	if c.Status == e.healthy {
		return c.Message == ""
	}
	return e.typ == configv1.OperatorUpgradeable && c.Status != e.unhealthy
}

// withCondition adds what one condition says to its part.
func (s Source) withCondition(part conditions.Report, c *operatorv1.OperatorCondition, prefix string, end suffixRule) conditions.Report {
	if c.Status == end.healthy {
		note := conditions.Finding{Effect: conditions.Note, On: end.typ, Subject: c.Type, Reason: conditions.ReasonAsExpected, Message: c.Message}
		part.Findings = append(part.Findings, note)
		return part
	}
	f := conditions.Finding{
		Effect: end.effect, Subject: c.Type, Reason: prefixedReason(prefix, c.Reason), ExactReason: true,
		Message: cmp.Or(c.Message, "its status is "+string(c.Status)), Since: c.LastTransitionTime.Time,
	}
	if c.Status != end.unhealthy {
		// The error makes the part blind. The finding gives that an inertia and its own reason.
		f.Effect, part.Err = conditions.Degraded, fmt.Errorf("%s is Unknown", c.Type)
	}
	if f.Effect == conditions.Degraded {
		f.Delay = cmp.Or(part.Delays.Degraded, s.inertia(c))
	}
	if part.Err != nil && f.Delay > installTimeout { // the error must not show before the finding
		part.Delays.Degraded = f.Delay
	}
	part.Findings = append(part.Findings, f)
	return part
}

func (s Source) inertia(c *operatorv1.OperatorCondition) time.Duration {
	if s.Inertia == nil {
		return DefaultInertia(*c)
	}
	return cmp.Or(s.Inertia(*c), conditions.NoDelay)
}

// prefixedReason spells a reason as library-go does, since OpenShift's CI matches it exactly. A bare
// Available gives "_NoPods". Only characters that no reason may have, such as spaces, are left out.
func prefixedReason(prefix, reason string) string {
	prefix, reason = strings.Map(keepLegal, prefix), strings.Map(keepLegal, reason)
	if reason == "" {
		return prefix
	}
	return prefix + "_" + reason
}

func keepLegal(r rune) rune {
	if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_,:-.", r)) {
		return r
	}
	return -1
}

// missingAvailable is an outage if no controller has yet said whether anything works.
func missingAvailable(list []operatorv1.OperatorCondition) []conditions.Finding {
	if slices.ContainsFunc(list, func(c operatorv1.OperatorCondition) bool {
		return strings.HasSuffix(c.Type, operatorv1.OperatorStatusTypeAvailable)
	}) {
		return nil
	}
	return []conditions.Finding{{Effect: conditions.Unavailable, Reason: ReasonNoData, Message: "no controller has written an Available condition"}}
}

// firstChange returns a Progressing finding that holds the release, if the parts have one.
func firstChange(parts []conditions.Report) (conditions.Finding, bool) {
	for _, part := range parts {
		if i := indexOf(conditions.Progressing, part); i >= 0 && part.HoldsVersion() {
			return part.Findings[i], true
		}
	}
	return conditions.Finding{}, false
}

// awaitingChange returns the parts, with each outage waiting for the change. An outage holds a
// release too, and would otherwise give Progressing its own reason.
func awaitingChange(parts []conditions.Report, change conditions.Finding) []conditions.Report {
	change.Effect = conditions.Unfinished
	parts = slices.Clone(parts)
	for i, part := range parts {
		if indexOf(conditions.Unavailable, part) >= 0 {
			parts[i].Findings = append(slices.Clip(part.Findings), change)
		}
	}
	return parts
}

func indexOf(effect conditions.Effect, part conditions.Report) int {
	return slices.IndexFunc(part.Findings, func(f conditions.Finding) bool { return f.Effect == effect })
}

// unionEvaluations returns EvaluationConditionsDetected. It is True if any condition that ends so
// is True, False if all are False, and otherwise Unknown.
func unionEvaluations(list []operatorv1.OperatorCondition) []configv1.ClusterOperatorStatusCondition {
	const suffix = string(configv1.EvaluationConditionsDetected)
	var all []operatorv1.OperatorCondition
	for i := range list {
		if strings.HasSuffix(list[i].Type, suffix) {
			all = append(all, list[i])
		}
	}
	detected := slices.DeleteFunc(slices.Clone(all), func(c operatorv1.OperatorCondition) bool { return c.Status == operatorv1.ConditionFalse })

	united := configv1.ClusterOperatorStatusCondition{Type: configv1.EvaluationConditionsDetected, Status: configv1.ConditionUnknown}
	switch {
	case len(all) == 0:
		united.Reason = ReasonNoData
	case len(detected) == 0:
		united.Status, united.Reason, united.Message = configv1.ConditionFalse, conditions.ReasonAsExpected, joinMessages(all)
	default:
		var reasons []string
		for _, c := range detected {
			reasons = append(reasons, cmp.Or(prefixedReason(strings.TrimSuffix(c.Type, suffix), c.Reason), suffix))
			if c.Status == operatorv1.ConditionTrue {
				united.Status = configv1.ConditionTrue
			}
		}
		slices.Sort(reasons)
		united.Reason, united.Message = strings.Join(reasons, "::"), joinMessages(detected)
	}
	return []configv1.ClusterOperatorStatusCondition{united}
}

func joinMessages(list []operatorv1.OperatorCondition) string {
	var lines []string
	for _, c := range list {
		if c.Message != "" {
			lines = append(lines, c.Type+": "+c.Message)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
