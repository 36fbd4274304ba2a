// Package released is the released Evaluate, kept as an oracle until the stages agree with it.
package released
