/* Runs the Linux program named TOOL from under Wine, and waits for it, which CreateProcess cannot do. */

#include <windows.h>

int main(int count, char **arguments) {
    int(WINAPI * spawn)(char **, int wait) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    arguments[0] = TOOL;
    return spawn(arguments, TRUE);
}
