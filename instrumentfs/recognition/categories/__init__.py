"""What kind of sound a whole recording is: a note, a loop, a vocal and so on."""
