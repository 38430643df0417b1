package main

import (
	"fmt"

	"github.com/crdferry/ferry/convert"
)

type rgb struct {
	Red   uint8 `json:"red"`
	Green uint8 `json:"green"`
	Blue  uint8 `json:"blue"`
}

// hex needn't mind "#FFF" or "#FF8800": Ferry keeps whatever wouldn't come back as it was.
var hex = convert.NewFunc("hex",
	func(text string) (c rgb, err error) {
		_, err = fmt.Sscanf(text, "#%02x%02x%02x", &c.Red, &c.Green, &c.Blue)
		return c, err
	},
	func(c rgb) (string, error) { return fmt.Sprintf("#%02x%02x%02x", c.Red, c.Green, c.Blue), nil },
)
