package render

import (
	"cmp"
	"io"

	"fixup/registry"
)

// Waivers is the result of waive.
type Waivers struct {
	Schema int `json:"schema"`
	// Waiver is the first of the Waivers that were saved or removed. A list has none.
	Waiver  *registry.Waiver  `json:"waiver,omitempty"`
	Waivers []registry.Waiver `json:"waivers"`
	Removed bool              `json:"removed"`
}

// Waived says what was accepted or taken back, and where that is written.
func (p *Printer) Waived(result Waivers) {
	for _, waiver := range result.Waivers {
		if result.Removed {
			p.Line("Removed the waiver of ", string(waiver.ID), " (", waiver.Layer, ").")
			continue
		}
		p.Line("Waived ", string(waiver.ID), " ", waiverSentence(waiver))
		p.Line("It is written in ", waiver.Layer, "; --remove takes it back.")
	}
}

// UnreadWaivers warns of a folder that check does not read.
func UnreadWaivers(out io.Writer, dir string) {
	warn(out, "note:", "check reads these waivers only where FIXUP_REGISTRY names "+dir)
}

// WaiverList prints every waiver, with its file.
func (p *Printer) WaiverList(result Waivers) {
	for _, waiver := range result.Waivers {
		if waiver.Expired() {
			p.Styled(Yellow, "expired ")
		}
		p.Styled(Bold, string(waiver.ID))
		p.Line(" ", waiverSentence(waiver))
		p.Line("  in ", waiver.Layer)
	}
	if len(result.Waivers) == 0 {
		p.Line("Nothing is waived.")
	}
}

// waiverSentence says where a waiver holds, who made it, how long it lasts and why.
func waiverSentence(waiver registry.Waiver) string {
	text := cmp.Or(waiver.Target, "everywhere")
	if waiver.By != "" {
		text += ", by " + waiver.By
	}
	if waiver.Until != "" {
		text += ", until " + string(waiver.Until)
	}
	return text + ": " + waiver.Reason
}
