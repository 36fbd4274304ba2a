package conditions

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// publication is what the status says is running.
type publication struct {
	versions []configv1.OperandVersion
	// published is the operator's entry in versions.
	published string
	// installed is whether the operator is Available, unless it has an outage.
	installed bool
	// held is whether a member keeps the versions as they were.
	held bool
}

// publish is the rule "Versions move together": the whole list if nothing holds it, and otherwise the old one.
func publish(was *memory, members []member, claims versionClaims, p *Policy) publication {
	versions := claims.list
	held := slices.ContainsFunc(members, func(m member) bool { return m.holdsVersion() })
	switch {
	case held:
		versions = slices.Clone(was.status.Versions)
	case p.KeepVersions, slices.ContainsFunc(members, func(m member) bool { return m.blind() || m.unfinished() }):
		// An optional member cannot prove its versions, so entries that nobody proves may be its.
		versions = claims.proven(was.status.Versions)
	}
	published := findVersion(versions, operatorEntry)
	return publication{versions, published, published != "" || p.AvailableEarly && servesEarly(was, members), held}
}

// holdsVersion is the rule "An optional source holds nothing".
func (m *member) holdsVersion() bool { return m.role != Optional && (m.blind() || m.unfinished()) }

// servesEarly is the rule "Available can come before the version".
func servesEarly(was *memory, members []member) bool {
	if was.condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue {
		return true
	}
	return !slices.ContainsFunc(members, func(m member) bool { return m.role == Essential && (m.blind() || m.has(Unavailable)) })
}
