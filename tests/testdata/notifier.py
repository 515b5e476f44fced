"""A GTK application that sends a notification when its work is done."""
import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gio, Gtk  # noqa: E402


def clicked(button):
    if button.get_label() == "Finish":
        app.quit()
        return
    notification = Gio.Notification.new("Copied")
    notification.set_body("3 files")
    app.send_notification(None, notification)
    button.set_label("Finish")


def activate(_):
    button = Gtk.Button(label="Start")
    button.connect("clicked", clicked)
    Gtk.ApplicationWindow(application=app, title="Copier", child=button).show_all()


app = Gtk.Application(application_id="org.example.Copier")
app.connect("activate", activate)
app.run()
