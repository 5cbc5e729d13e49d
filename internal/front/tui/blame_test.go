//go:build unix

package tui_test

import (
	"os"
	"testing"
	"time"

	. "github.com/skein-cli/skein/internal/front/tui/tuitest"
)

func TestFromAChangedFileToItsSessions(t *testing.T) {
	const load, tax, mail = "cart := loadCart(customer)\n", "cart.AddTax(rateOfRegion(region))\n", "mail(customer, \"\x1b[2JThanks\")\n"
	home := newHome(t, talk("Only talk", "Gladly", time.Minute))
	file := home.Path("src", "shop", "Pay.go")
	editing := func(prompt, before, after string, age time.Duration) Session {
		edit := Step{Tool: "Edit", Input: Object{"file_path": file, "old_string": before, "new_string": after}, Output: "done"}
		return Session{Project: "shop", Age: age, Steps: []Step{{Prompt: prompt}, edit, {Reply: "Finished: " + prompt}}}
	}
	must(t, home.Write(editing("Charge tax", load, load+tax, 2*time.Hour), editing("Thank the customer", tax, tax+mail, time.Hour)))
	must(t, home.WriteFile("src/shop/Pay.go", load+tax+mail))
	must(t, os.Remove(home.Path("src", "shop", ".git")))

	u := open(t, home)
	u.press(Esc, "describe")
	u.press("b", "changed no file")
	u.press("jb", "Blame a file that it changed", "Pay.go")
	u.press("pay"+Enter, "~/src/shop/Pay.go", "─ Thank the customer ─", "Charge tax", "1  cart := loadCart", "Thanks")
	u.press("k", "─ Charge tax ─")
	u.press(Right, "Finished: Charge tax", "+ cart.AddTax")
	u.press("h", "1  cart := loadCart")
	u.press("g"+Right, "No session is known", "!resume")
}
