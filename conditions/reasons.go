package conditions

// The reasons that the library gives by itself. They stay the same in every release, so alerts
// and CI exceptions can match them. All other reasons come from findings.
const (
	// ReasonAsExpected is on any healthy condition.
	ReasonAsExpected = "AsExpected"
	// ReasonInstalling is on Available=False until the first release is published.
	ReasonInstalling = "Installing"
	// ReasonAwaitingSources is on Progressing=True while only blind sources hold the release.
	ReasonAwaitingSources = "AwaitingSources"
	// ReasonProgressStalled is on Degraded=True when a change has made no progress for too long.
	ReasonProgressStalled = "ProgressStalled"
	// ReasonSourceAbsent is on Degraded=True when a declared source has not reported for too long.
	ReasonSourceAbsent = "SourceAbsent"
	// ReasonSourceError is on Degraded=True when a source's error has lasted.
	ReasonSourceError = "SourceError"
	// ReasonInvalidVersion is on Progressing and Degraded when a version entry is empty or disputed.
	ReasonInvalidVersion = "InvalidVersion"
	// ReasonLimitExceeded is on Degraded=True when the reports are more than a status can hold.
	ReasonLimitExceeded = "LimitExceeded"
	// ReasonGenerationNotSeen is on Ready=False while a source has yet to see a resource's new generation.
	ReasonGenerationNotSeen = "GenerationNotSeen"
)

// reasonUnknown stands in for a stored reason that is missing.
const reasonUnknown = "Unknown"
