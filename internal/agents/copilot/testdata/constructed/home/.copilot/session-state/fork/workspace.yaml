name: "plan (fork)"
user_named: false
created_at: 2025-09-01T10:01:06.000Z
