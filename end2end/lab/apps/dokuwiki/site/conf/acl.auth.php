# <?php exit()?>
*	@ALL	1
*	@user	8
intern:*	@ALL	0
intern:*	@user	2
