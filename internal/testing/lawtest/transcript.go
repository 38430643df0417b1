package lawtest

import (
	"fmt"
	"io"
)

// Transcribe writes the problem with some of its objects to one writer, and to another what they convert to: along a
// route, and back after an edit.
func (l *Loaded) Transcribe(seed uint64, objects int, asked, answered io.Writer) {
	fmt.Fprintf(asked, "%s\n", encode(l.Problem))
	follow := func(o object, route ...string) {
		text := encode(o)
		for _, version := range route {
			converted, report, err := l.converter.Convert(text, version)
			fmt.Fprintf(answered, "%s %v %v\n", converted, report, err)
			text = converted
		}
	}
	for i := range uint64(objects) {
		// An edit is drawn from a result, so each object has a seed of its own.
		for trial := range l.Trials(seed<<8+i, 1) {
			home := versionOf(trial.Object)
			switch {
			case trial.Law == Lossless:
				fmt.Fprintf(asked, "%s %s\n", encode(trial.Object), trial.Route)
				follow(trial.Object, append(trial.Route, home)...)
			case trial.Law == LiveDataWins && trial.Edit != nil && len(trial.Edit.Path) > 0:
				edited, _ := trial.Edit.apply(l.defaulted(l.in(trial.Object, trial.Route[0])))
				follow(edited, home, trial.Route[0])
			}
		}
	}
}
