package views

import (
	"encoding/json"
	"strings"
)

// A migration that lacks the rules asks the Ferry that has them what is Unshown: it makes a dry run of an
// update under its own name, and admission answers in a warning.

// Migrator is the field manager of a migration.
const Migrator = "ferry-migrate"

const answerPrefix = "kept values that have a counterpart and don't show there: "

// Answer returns the warning for a stored object.
func Answer(o *Object) string {
	const most = 10 // all of a request's warnings share 4,096 characters
	unshown := o.Unshown()
	for version, fields := range unshown {
		unshown[version] = fields[:min(len(fields), most)]
	}
	text, _ := json.Marshal(unshown) // strings always encode
	return answerPrefix + string(text)
}

// ReadAnswer returns nil for any other warning.
func ReadAnswer(warning string) (unshown map[string][]string) {
	text, isAnswer := strings.CutPrefix(warning, answerPrefix)
	if !isAnswer || json.Unmarshal([]byte(text), &unshown) != nil {
		return nil
	}
	return unshown
}
