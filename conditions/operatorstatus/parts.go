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

// barePart names the part of the types that have no prefix, such as Available.
const barePart = "operator"

// ending is the end of a condition's type, with what it means.
type ending struct {
	typ                configv1.ClusterStatusConditionType
	healthy, unhealthy operatorv1.ConditionStatus
	effect             conditions.Effect
}

// split cuts a type such as FooDegraded in two, if it ends in one of the four conditions.
func split(typ string) (prefix string, end ending, known bool) {
	const yes, no = operatorv1.ConditionTrue, operatorv1.ConditionFalse
	switch {
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeDegraded):
		end = ending{configv1.OperatorDegraded, no, yes, conditions.Degraded}
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeAvailable):
		end = ending{configv1.OperatorAvailable, yes, no, conditions.Unavailable}
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeProgressing):
		end = ending{configv1.OperatorProgressing, no, yes, conditions.Progressing}
	case strings.HasSuffix(typ, operatorv1.OperatorStatusTypeUpgradeable):
		end = ending{configv1.OperatorUpgradeable, yes, no, conditions.NotUpgradeable}
	default:
		return "", ending{}, false
	}
	return typ[:len(typ)-len(end.typ)], end, true
}

// parts returns a part for each prefix. Healthy ones are listed too: a part that is left out has
// gone for good, so a fault that flaps would never be seen to last.
func (s Source) parts(list []operatorv1.OperatorCondition) []conditions.Report {
	parts := make([]conditions.Report, 0, len(list))
	position := make(map[string]int, len(list))
	for i := range list {
		prefix, end, known := split(list[i].Type)
		if !known {
			continue
		}
		name := cmp.Or(prefix, barePart)
		at, listed := position[name]
		if !listed {
			at, position[name] = len(parts), len(parts)
			parts = append(parts, conditions.Report{Source: name})
		}
		s.read(&parts[at], &list[i], prefix, end)
	}
	return parts
}

// read adds what one condition says to its part.
func (s Source) read(part *conditions.Report, c *operatorv1.OperatorCondition, prefix string, end ending) {
	switch {
	case c.Status == end.healthy:
		if c.Message != "" {
			note := conditions.Finding{Effect: conditions.Note, On: end.typ, Subject: c.Type, Reason: conditions.ReasonAsExpected, Message: c.Message}
			part.Findings = append(part.Findings, note)
		}
	case c.Status == end.unhealthy:
		part.Findings = append(part.Findings, s.finding(end.effect, c, prefix))
	case end.typ != configv1.OperatorUpgradeable:
		// The error makes the part blind. The finding gives that an inertia and its own reason.
		part.Err = fmt.Errorf("%s is Unknown", c.Type)
		part.Findings = append(part.Findings, s.finding(conditions.Degraded, c, prefix))
	}
}

func (s Source) finding(effect conditions.Effect, c *operatorv1.OperatorCondition, prefix string) conditions.Finding {
	f := conditions.Finding{
		Effect: effect, Subject: c.Type, Reason: prefixedReason(prefix, c.Reason), ExactReason: true,
		Message: cmp.Or(c.Message, "its status is "+string(c.Status)), Since: c.LastTransitionTime.Time,
	}
	if effect == conditions.Degraded {
		f.Delay = s.delay(c)
	}
	return f
}

func (s Source) delay(c *operatorv1.OperatorCondition) time.Duration {
	if s.Inertia == nil {
		return defaultInertia
	}
	return cmp.Or(s.Inertia(*c), conditions.NoDelay)
}

// prefixedReason spells a reason as library-go does, but without what Kubernetes forbids:
// an underscore at the start, and characters such as spaces and hyphens.
func prefixedReason(prefix, reason string) string {
	prefix, reason = strings.Map(keepLegal, prefix), strings.Map(keepLegal, reason)
	if prefix == "" || reason == "" {
		return prefix + reason
	}
	return prefix + "_" + reason
}

func keepLegal(r rune) rune {
	if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_,:", r)) {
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
