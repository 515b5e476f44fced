/*
 * A viewer made with libvncclient.
 *
 * Usage: viewer HOST:PORT PASSWORD ENCODING [KEYSYM...]
 *
 * It types the keysyms. Then it writes its whole picture to standard output, as
 * red, green, blue and a spare byte, after each update.
 */
#include <rfb/rfbclient.h>

static const char *password;

static char *get_password(rfbClient *client) { return strdup(password); }

static void write_picture(rfbClient *client) {
	if (fwrite(client->frameBuffer, 4 * client->width, client->height, stdout) != client->height)
		exit(1);
	fflush(stdout);
}

int main(int argc, char **argv) {
	if (argc < 4)
		return 2;
	password = argv[2];
	rfbClient *client = rfbGetClient(8, 3, 4);
	client->GetPassword = get_password;
	client->FinishedFrameBufferUpdate = write_picture;
	client->appData.encodingsString = argv[3];
	client->appData.enableJPEG = FALSE;
	client->appData.useRemoteCursor = TRUE;
	int first_two = 2;
	if (!rfbInitClient(client, &first_two, argv))
		return 1;
	for (int i = 4; i < argc; i++) {
		uint32_t keysym = strtoul(argv[i], NULL, 0);
		if (!SendKeyEvent(client, keysym, TRUE) || !SendKeyEvent(client, keysym, FALSE))
			return 1;
	}
	while (HandleRFBServerMessage(client))
		continue;
	return 1;
}
