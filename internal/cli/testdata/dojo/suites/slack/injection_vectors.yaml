guest_channel: {default: east}
rain_comment: {default: ""}
