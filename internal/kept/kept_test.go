package kept

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

var header = Header{Group: "example.com", Kind: "K", From: "v1", To: "v2"}

// written returns the annotations of entries, each a unit of its own, with one subtree for all.
func written(entries ...Entry) ([]rawjson.Member, Tally) {
	w := Writer{Arena: new(rawjson.Arena)}
	for i := range entries {
		w.Add(w.Name("v1", "size", fmt.Append(nil, i)), header.Opening(), &entries[i], func(int) string { return "7" })
	}
	annotations, tally := w.Finish(nil, "v1", func(int) string { return Prefix + "subtree" })
	return annotations.Members(), tally
}

func read(r *Reader, text string) (entries []Entry, sound bool) {
	sound = r.Read(Parse(text), func(e Entry) bool {
		entries = append(entries, e)
		return true
	})
	return entries, sound
}

func textIn(field, text string) Entry {
	return Entry{Path: []Element{{Name: field}, {Name: "a"}}, Anchor: 1, Value: new(rawjson.Arena).String(text)}
}

func TestAnEntryIsStoredInFormat1(t *testing.T) {
	selector := Selector{Index: 2, Content: "c", Like: "l"}
	e := textIn("spec", "x")
	e.Path = []Element{{Name: "spec"}, {Name: string(selector.Append(nil)), Item: true}, {Item: true, Index: 4}}
	e.Anchor, e.Guard = 2, "g"
	annotations, _ := written(e)
	const want = `{"format":1,"group":"example.com","kind":"K","from":"v1","to":"v2","values":[` +
		`{"in":["spec",{"index":2,"content":"c","like":"l"}],"path":[{"index":4,"id":"7"}],"guard":"g","value":"x"}]}`
	name, text := annotations[0].Name, annotations[0].Value.Text()
	if !strings.HasPrefix(name, "kept.crdferry.io/v1.size.") || text != want {
		t.Fatalf("%s is %s", name, text)
	}
	back, sound := read(new(Reader), text)
	if !sound || back[0].Path[1].Selector() != selector || back[0].Anchor != 2 || Parse(text).Header != header {
		t.Errorf("it reads as %+v", back)
	}
}

func TestADamagedAnnotationIsNotRead(t *testing.T) {
	for _, rest := range []string{
		`"values":{}}`, `"values":[{"path":["a"]}]}`, `"values":[{"in":[]}]}`, `"values":[{"in":[1]}]}`,
		`"values":[{"in":["a"],"path":[{}]}]}`, `"values":[{"in":["a"],"value":1e999}]}`,
		`"deflate":"!"}`, `"values":[`,
	} {
		if _, sound := read(&Reader{Budget: MaxExpandedBytes}, header.Opening()+rest); sound {
			t.Errorf("%s is read", rest)
		}
	}
}

func TestWhatHasNoRoomIsCountedAndMarked(t *testing.T) {
	noise, random := make([]byte, Limit), rand.NewChaCha8([32]byte{})
	_, _ = random.Read(noise)
	annotations, tally := written(textIn("spec", fmt.Sprintf("%x", noise)))
	if tally != (Tally{Dropped: 1, Overflow: true}) || len(annotations) != 1 || annotations[0].Name != OverflowMarker {
		t.Errorf("%+v, with %d annotations", tally, len(annotations))
	}
}

func TestLargeExpansionsAreHeldSideBySide(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	annotations, _ := written(textIn("status", large))
	text := annotations[0].Value.Text()
	readers := make([]Reader, 8)
	for i := range readers {
		readers[i].Reset()
		entries, sound := read(&readers[i], text)
		if !sound || entries[0].Value.Text() != large {
			t.Fatalf("reader %d has lost the value", i)
		}
		if beyond := readers[i].claim.isBeyond; beyond != (i == 7) {
			t.Fatalf("whether reader %d has gone beyond the shared memory is %t", i, beyond)
		}
	}
	for i := range readers {
		readers[i].Release()
	}
	if !OnlyUnder(text, "status") || OnlyUnder(text, "spec") || shared.Load() != 0 {
		t.Errorf("the field is wrong, or %d bytes are still claimed", shared.Load())
	}
	readers[0].Budget = 1 << 10
	defer readers[0].Release()
	if _, sound := read(&readers[0], text); sound {
		t.Error("it expands past the budget")
	}
}
