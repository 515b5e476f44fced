package desktop

import atspi "usher/atspi-bridge"

const waylandDisplay = "wayland-0"

// environment leads applications to the seat's screen and bus, and has them draw
// in software.
func environment() []string {
	return append(atspi.Env(),
		"WAYLAND_DISPLAY="+waylandDisplay,
		"XDG_SESSION_TYPE=wayland",
		"GDK_BACKEND=wayland",
		"GSK_RENDERER=cairo",
		// There is no portal and no dconf service in a seat.
		"GTK_USE_PORTAL=0",
		"GSETTINGS_BACKEND=keyfile",
		"GIO_USE_VFS=local",
		// Overlay scroll bars fade in and out on timers of their own.
		"GTK_OVERLAY_SCROLLING=0",
	)
}

// A screen without animations and blinking carets comes to rest sooner. GTK
// reads GNOME's settings where their schema is installed, and else its own.
const (
	gnomeSettings = `[org/gnome/desktop/interface]
enable-animations=false
cursor-blink=false
overlay-scrolling=false
toolkit-accessibility=true
`
	gtkSettings = `[Settings]
gtk-enable-animations=false
gtk-cursor-blink=false
gtk-overlay-scrolling=false
gtk-entry-password-hint-timeout=0
`
)

// settings returns the seat's read-only files, by path.
func settings() map[string]string {
	files := atspi.Files()
	files["/etc/glib-2.0/settings/defaults"] = gnomeSettings
	files["/etc/gtk-3.0/settings.ini"] = gtkSettings
	files["/etc/gtk-4.0/settings.ini"] = gtkSettings
	return files
}
