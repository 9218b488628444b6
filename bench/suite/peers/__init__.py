"""The programs that Fovea is compared with. Each runs in processes of its own."""
