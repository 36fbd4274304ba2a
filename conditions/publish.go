package conditions

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// publish is the rule "Versions move together": the whole list if nothing holds it, and otherwise the old one.
func publish(was *memory, members []member, claims versionClaims) []configv1.OperandVersion {
	for i := range members {
		if members[i].holdsVersion() {
			return slices.Clone(was.status.Versions)
		}
	}
	return claims.list
}

func (m *member) holdsVersion() bool { return m.blind() || m.unfinished() }
