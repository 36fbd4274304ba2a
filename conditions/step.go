package conditions

// step moves the timers of one member to the present. It knows nothing of the other members.
func step(m *member, at *moment) outcome {
	progress, moving := timeProgress(m, at)
	changing, late := progress.Reason == reasonChanging, progress.Fired || progress.Overdue
	rolling := moving && !late && (changing || at.pending()) // a blind member's hold can outlast its release
	faults := mostUrgent(m, gatherFaults(m, rolling, changing, at.now))

	o := outcome{member: m, faults: faults, waits: timeFaults(m, faults, at)}
	if moving {
		o.waits = append(o.waits, progress)
	}
	if m.absent {
		o.waits = append(o.waits, timeAbsence(m, at))
	}
	return recordHold(timeStreaks(o, at), at)
}
