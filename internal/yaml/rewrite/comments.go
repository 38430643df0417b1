package rewrite

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	hash = regexp.MustCompile(`(?m)(?:^|[ \t])#`)
	mark = regexp.MustCompile(`#(\d+)-ferry-mark`)
)

// lostComments returns those that the YAML parser attaches to no node, to go at the end.
func lostComments(old, out string) string {
	// The comments of several lines may now share one, so they are counted in pieces.
	pieces, counts := func(comment string) []string { return hash.Split(comment, -1) }, map[string]int{}
	for _, comment := range commentsIn(out) {
		for _, piece := range pieces(comment) {
			counts[strings.TrimSpace(piece)]++
		}
	}
	var lost strings.Builder
	for _, comment := range commentsIn(old) {
		isLost := false
		for _, piece := range pieces(comment) {
			piece = strings.TrimSpace(piece)
			counts[piece]--
			isLost = isLost || piece != "" && counts[piece] < 0
		}
		if isLost {
			lost.WriteString(comment + "\n")
		}
	}
	if lost.Len() > 0 && !strings.HasSuffix(out, "\n") {
		return "\n" + lost.String()
	}
	return lost.String()
}

// commentsIn tells comments from strings in one parse: it numbers each #, and sees which numbers end up in the value.
func commentsIn(text string) (comments []string) {
	hashes := hash.FindAllStringIndex(text, -1)
	if hashes == nil {
		return nil
	}
	var marked []byte
	end := 0
	for i, at := range hashes {
		marked = append(append(marked, text[end:at[1]]...), strconv.Itoa(i)+"-ferry-mark"...)
		end = at[1]
	}
	value, err := read(append(marked, text[end:]...))
	if err != nil {
		return nil
	}
	inString := map[string]bool{}
	for _, match := range mark.FindAllSubmatch(value.AppendJSON(nil), -1) {
		inString[string(match[1])] = true
	}
	end = 0
	for i, at := range hashes {
		if start := at[1] - len("#"); start >= end && !inString[strconv.Itoa(i)] {
			comment, _, _ := strings.Cut(text[start:], "\n")
			comments, end = append(comments, strings.TrimSpace(comment)), start+len(comment)
		}
	}
	return comments
}
